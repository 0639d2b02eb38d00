from django.urls import path

from curation.exports import api, views

pages = [
    path("exports", views.exports, name="exports"),
]
calls = [
    path("exports", api.StartExportView.as_view()),
    path("exports/<int:job_id>", api.ExportView.as_view(), name="export"),
    path("exports/<int:job_id>/download", api.DownloadView.as_view(), name="download"),
]
