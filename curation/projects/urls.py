from django.urls import path

from curation.projects import api, views

site_pages = [
    path("", views.home, name="home"),
    path("projects", views.create, name="create-project"),
]
site_calls = [
    path("projects", api.ProjectListView.as_view()),
    path("projects/<str:slug>", api.ProjectDetailView.as_view(), name="project-api"),
]
