from django.urls import path

from curation.workers import views

WORKER = "workers/<int:worker_id>"

pages = [
    path("workers", views.worker_list, name="workers"),
    path("workers/invite", views.invite, name="invite"),
    path(WORKER, views.worker, name="worker"),
    path(f"{WORKER}/standing", views.set_standing, name="set-standing"),
    path(f"{WORKER}/reverse-stop", views.reverse_stop, name="reverse-stop"),
    path(f"{WORKER}/revoke", views.revoke, name="revoke"),
    path(f"{WORKER}/reissue", views.reissue, name="reissue"),
    path(f"{WORKER}/undo", views.undo, name="undo-worker"),
    path(f"{WORKER}/erase", views.erase, name="erase-worker"),
]
