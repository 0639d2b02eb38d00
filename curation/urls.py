from django.urls import include, path, re_path

from curation.api import exports as export_api
from curation.views import account, dashboard, exports, images, projects, review, study, workers
from datasets.files import VIEWABLE_PATTERN

PRESENCE = "images/<int:image_id>/materials/<int:material_id>"

project_patterns = [
    path("", dashboard.dashboard, name="dashboard"),
    path("annotate", dashboard.annotate, name="annotate"),
    path("outlines/retry", dashboard.retry_outlines, name="retry-outlines"),
    path("jobs/<int:job_id>/cancel", dashboard.cancel, name="cancel-job"),
    path("add", projects.add_images, name="add-images"),
    path("uploads", projects.upload),
    path("imports", projects.start_import),
    path("images", images.images, name="images"),
    path("images/<int:image_id>/", images.image, name="image"),
    re_path(rf"^images/(?P<image_id>[0-9]+)/(?P<name>{VIEWABLE_PATTERN})$", images.pixels),
    path("flags", review.flags, name="flags"),
    path("regions/<int:region_id>/restore", review.review_region, {"keep": True}, "restore"),
    path("regions/<int:region_id>/withdraw", review.review_region, {"keep": False}, "withdraw"),
    path(f"{PRESENCE}/present", review.decide_presence, {"present": True}, "mark-present"),
    path(f"{PRESENCE}/absent", review.decide_presence, {"present": False}, "mark-absent"),
    path("workers", workers.worker_list, name="workers"),
    path("workers/invite", workers.invite, name="invite"),
    path("workers/<int:worker_id>/<slug:action>", workers.change_worker, name="change-worker"),
    path("settings", study.study_settings, name="settings"),
    path("study.toml", study.study_file, name="study-file"),
    path("exports", exports.exports, name="exports"),
]

export_patterns = [
    path("exports", export_api.StartExportView.as_view()),
    path("exports/<int:job_id>", export_api.ExportView.as_view(), name="export"),
    path("exports/<int:job_id>/download", export_api.DownloadView.as_view(), name="download"),
]

urlpatterns = [
    path("", projects.home, name="home"),
    path("projects", projects.create, name="create-project"),
    path("sign-in/<str:secret>", account.redeem, name="sign-in"),
    path("sign-in", account.signed_out, name="signed-out"),
    path("sign-out", account.sign_out, name="sign-out"),
    path("account", account.account, name="account"),
    path("p/<str:slug>/", include(project_patterns)),
    path("api/projects/<str:slug>/", include(export_patterns)),
]
