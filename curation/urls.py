from functools import partial

from django.urls import include, path, re_path

from annotation.quality import gold
from curation.api import exports as export_api
from curation.campaign_urls import campaign_patterns
from curation.views import (
    account,
    dashboard,
    exports,
    images,
    models,
    projects,
    quality,
    review,
    study,
    workers,
)
from datasets.files import VIEWABLE_PATTERN
from datasets.review import ask_for_boxes_again, decide_presence, review_outline, review_region

IMAGE = "images/<int:image_id>"
PRESENCE = f"{IMAGE}/materials/<int:material_id>"
REGION = "regions/<int:region_id>"
WORKER = "workers/<int:worker_id>"
REPORT = "reports/<int:report_id>"
VERSION = "models/<int:version_id>"
GOLD = "gold/<int:gold_id>"

MATERIAL_DECISIONS: dict[str, review.Decision] = {
    "mark-present": partial(decide_presence, present=True),
    "mark-absent": partial(decide_presence, present=False),
    "ask-again": ask_for_boxes_again,
    "gold-presence": gold.make_presence_gold,
}
REGION_DECISIONS: dict[str, review.Decision] = {
    "restore": partial(review_region, keep=True),
    "withdraw": partial(review_region, keep=False),
    "approve-outline": partial(review_outline, is_approved=True),
    "unapprove-outline": partial(review_outline, is_approved=False),
    "gold-clicks": gold.make_box_gold,
    "gold-fine": gold.make_fine_gold,
}

project_patterns = [
    path("", dashboard.dashboard, name="dashboard"),
    path("annotate", dashboard.annotate, name="annotate"),
    path("outlines/retry", dashboard.retry_outlines, name="retry-outlines"),
    path("jobs/<int:job_id>/cancel", dashboard.cancel, name="cancel-job"),
    path("add", projects.add_images, name="add-images"),
    path("uploads", projects.upload),
    path("imports", projects.start_import),
    path("images", images.images, name="images"),
    path(f"{IMAGE}/", images.image, name="image"),
    path(f"{IMAGE}/map.png", images.map_overlay, name="map-overlay"),
    re_path(rf"^images/(?P<image_id>[0-9]+)/(?P<name>{VIEWABLE_PATTERN})$", images.pixels),
    path("settings", study.study_settings, name="settings"),
    path("study.toml", study.study_file, name="study-file"),
    path("exports", exports.exports, name="exports"),
    # Review
    path("flags", review.flags, name="flags"),
    path("disputes", review.dispute_queue, name="disputes"),
    path("questions/<int:question_id>", review.question, name="question"),
    path("questions/<int:question_id>/settle", review.settle, name="settle"),
    path(f"{REPORT}/hold", review.resolve_report, {"hold": True}, "hold-reported"),
    path(f"{REPORT}/dismiss", review.resolve_report, {"hold": False}, "dismiss-report"),
    path(f"{IMAGE}/resume", review.resume_image, name="resume-image"),
    *(
        path(f"{PRESENCE}/{name}", review.decide_on_material, {"decide": decide}, name)
        for name, decide in MATERIAL_DECISIONS.items()
    ),
    *(
        path(f"{REGION}/{name}", review.decide_on_region, {"decide": decide}, name)
        for name, decide in REGION_DECISIONS.items()
    ),
    # Quality
    path("gold", quality.gold_list, name="gold"),
    path("agreement", quality.agreement, name="agreement"),
    path("answers/<int:answer_id>/gold", quality.answer_to_gold, name="gold-answer"),
    path(f"{GOLD}/retire", quality.retire_gold, name="retire-gold"),
    path(f"{GOLD}/exhaustive", quality.set_exhaustive, {"is_exhaustive": True}, "gold-exhaustive"),
    path(f"{GOLD}/partial", quality.set_exhaustive, {"is_exhaustive": False}, "gold-partial"),
    # Workers
    path("workers", workers.worker_list, name="workers"),
    path("workers/invite", workers.invite, name="invite"),
    path(WORKER, workers.worker, name="worker"),
    path(f"{WORKER}/standing", workers.set_standing, name="set-standing"),
    path(f"{WORKER}/revoke", workers.revoke, name="revoke"),
    path(f"{WORKER}/reissue", workers.reissue, name="reissue"),
    path(f"{WORKER}/undo", workers.undo, name="undo-worker"),
    # Models
    path("models", models.model_list, name="models"),
    path("models/train", models.train, name="train"),
    path("models/densify", models.densify, name="densify"),
    path("models/map", models.map_images, name="map-images"),
    path("models/loop", models.switch_loop, name="switch-loop"),
    path(VERSION, models.version, name="model-version"),
    path(f"{VERSION}/promote", models.promote, name="promote"),
    path(f"{VERSION}/resume", models.resume, name="resume-training"),
    path(f"{VERSION}/analyse", models.analyse, name="analyse"),
    path(f"{VERSION}/audit", models.audit, name="audit"),
    *campaign_patterns,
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
