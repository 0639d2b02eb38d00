from django.urls import path

from curation.releases import api, views

pages = [
    path("releases", views.release_list, name="releases"),
    path("release", views.start, name="start-release"),
    path("releases/<str:name>", views.release, name="release"),
    path("releases/<str:name>/publish", views.publish, name="publish-release"),
]
calls = [
    path("releases", api.ReleaseListView.as_view()),
    path("releases/<str:name>", api.ReleaseView.as_view()),
    path("releases/<str:name>/<str:file_name>", api.ReleaseFileView.as_view(), name="release-file"),
]
