from django.urls import path, re_path

from annotation.web import api, views
from annotation.workers import pictures

urlpatterns = [
    path("work/<str:token>", views.work, name="work"),
    path("work/join/<slug:key>", views.join, name="join"),
    re_path(pictures.MEDIA_ROUTE, views.picture),
    re_path(pictures.THUMBNAIL_ROUTE, views.picture),
    path("work/examples/<str:token>/<slug:key>.jpg", views.example_picture),
    path("api/work/stages", api.StagesView.as_view()),
    path("api/work/pages", api.LeaseView.as_view()),
    path("api/work/pages/<int:page_id>", api.PageStateView.as_view()),
    path("api/work/pages/<int:page_id>/renew", api.RenewView.as_view()),
    path("api/work/pages/<int:page_id>/release", api.ReleaseView.as_view()),
    path("api/work/pages/<int:page_id>/submit", api.SubmitView.as_view()),
    path("api/work/pages/<int:page_id>/report", api.ReportView.as_view()),
    path("api/work/pages/<int:page_id>/remark", api.RemarkView.as_view()),
    path("api/work/pages/<int:page_id>/outline-preview", api.OutlinePreviewView.as_view()),
    path("api/work/task", api.TaskView.as_view()),
    path("api/work/earnings", api.EarningsView.as_view()),
    path("api/work/consent", api.ConsentView.as_view()),
    path("api/work/withdraw", api.WithdrawView.as_view()),
]
