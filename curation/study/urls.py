from django.urls import path

from curation.study import views

pages = [
    path("settings", views.study_settings, name="settings"),
    path("previews/<int:preview_id>", views.preview, name="preview"),
    path("study.toml", views.study_file, name="study-file"),
]
