from functools import partial

from django.urls import include, path, re_path

from annotation.quality import gold
from curation.accounts import views as account
from curation.campaigns import allowance_views
from curation.campaigns.urls import campaign_patterns
from curation.dashboard import views as dashboard
from curation.experiments import views as experiments
from curation.explorer import image_views
from curation.explorer import views as explorer
from curation.exports import views as exports
from curation.imports import views as imports
from curation.members import views as members
from curation.projects import views as projects
from curation.quality import views as quality
from curation.releases import views as releases
from curation.removing.urls import removing_patterns
from curation.review import grid_views
from curation.review import views as review
from curation.study import preview_views
from curation.study import views as study
from curation.training import cue_views
from curation.training import views as models
from curation.workers import views as workers
from datasets.images.files import VIEWABLE_PATTERN
from datasets.labels.review import (
    ask_for_boxes_again,
    decide_presence,
    review_region,
    unapprove_outline,
)

IMAGE = "images/<int:image_id>"
PRESENCE = f"{IMAGE}/materials/<int:material_id>"
REGION = "regions/<int:region_id>"
WORKER = "workers/<int:worker_id>"
REPORT = "reports/<int:report_id>"
VERSION = "models/<int:version_id>"
EXPERIMENT = "experiments/<int:experiment_id>"
GOLD = "gold/<int:gold_id>"

MATERIAL_DECISIONS: dict[str, review.Act] = {
    "mark-present": partial(decide_presence, present=True),
    "mark-absent": partial(decide_presence, present=False),
    "ask-again": ask_for_boxes_again,
    "gold-presence": gold.make_presence_gold,
}
REGION_DECISIONS: dict[str, review.Act] = {
    "restore": partial(review_region, keep=True),
    "withdraw": partial(review_region, keep=False),
    "unapprove-outline": unapprove_outline,
    "gold-clicks": gold.make_box_gold,
    "gold-fine": gold.make_fine_gold,
}


def _options(name: str, decide: review.Act) -> dict[str, object]:
    # Gold is taken back by retiring it, which also clears workers' records of it.
    return {"decide": decide, "is_undoable": not name.startswith("gold-")}


project_patterns = [
    path("", dashboard.dashboard, name="dashboard"),
    path("annotate", dashboard.annotate, name="annotate"),
    path("outlines/retry", dashboard.retry_outlines, name="retry-outlines"),
    path("jobs/<int:job_id>/cancel", dashboard.cancel, name="cancel-job"),
    path("settings", study.study_settings, name="settings"),
    path("previews/<int:preview_id>", preview_views.preview, name="preview"),
    path("study.toml", study.study_file, name="study-file"),
    # Importing
    path("add", imports.add_images, name="add-images"),
    path("uploads", imports.upload),
    path("imports", imports.import_uploads),
    path("imports/web", imports.import_from_the_web, name="import-from-the-web"),
    path("imports/starter", imports.import_starter, name="import-starter"),
    path("imports/<int:import_id>", imports.import_page, name="import"),
    path("imports/<int:import_id>/findings.csv", imports.findings, name="import-findings"),
    path("duplicates", imports.duplicates, name="duplicates"),
    path(f"{IMAGE}/duplicate", imports.settle_duplicate, name="settle-duplicate"),
    # The dataset
    path("images", explorer.images, name="images"),
    path("regions", explorer.regions, name="regions"),
    path("statistics", explorer.statistics, name="statistics"),
    path("statistics/<slug:table>.csv", explorer.numbers, name="numbers"),
    path("heatmaps", explorer.heatmap_page, name="heatmaps"),
    path(f"{IMAGE}/", image_views.image, name="image"),
    path(f"{IMAGE}/map.png", image_views.map_overlay, name="map-overlay"),
    path(f"{IMAGE}/crop.jpg", image_views.crop, name="crop"),
    re_path(rf"^images/(?P<image_id>[0-9]+)/(?P<name>{VIEWABLE_PATTERN})$", image_views.pixels),
    path("exports", exports.exports, name="exports"),
    path("releases", releases.release_list, name="releases"),
    path("release", releases.start, name="start-release"),
    path("releases/<str:name>", releases.release, name="release"),
    path("releases/<str:name>/publish", releases.publish, name="publish-release"),
    # Members
    path("members", members.member_list, name="members"),
    path("members/invite", members.invite, name="invite-member"),
    path("members/<int:member_id>", members.set_role, name="set-role"),
    path("invitations/<int:invitation_id>/withdraw", members.withdraw_invitation, name="uninvite"),
    path("publishing", members.publishing, name="publishing"),
    # Review
    path("review", grid_views.grid, name="grid"),
    path("review/tiles", grid_views.tiles, name="grid-tiles"),
    path(f"{REGION}/history", review.history_of_region, name="region-history"),
    path(f"{PRESENCE}/history", review.history_of_presence, name="presence-history"),
    path("flags", review.flags, name="flags"),
    path("disputes", review.dispute_queue, name="disputes"),
    path("questions/<int:question_id>", review.question, name="question"),
    path("questions/<int:question_id>/settle", review.settle, name="settle"),
    path(f"{REPORT}/hold", review.resolve_report, {"hold": True}, "hold-reported"),
    path(f"{REPORT}/dismiss", review.resolve_report, {"hold": False}, "dismiss-report"),
    path(f"{IMAGE}/resume", review.resume_image, name="resume-image"),
    *(
        path(f"{PRESENCE}/{name}", review.decide_on_material, _options(name, decide), name)
        for name, decide in MATERIAL_DECISIONS.items()
    ),
    *(
        path(f"{REGION}/{name}", review.decide_on_region, _options(name, decide), name)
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
    path(f"{WORKER}/erase", workers.erase, name="erase-worker"),
    # Models
    path("models", models.model_list, name="models"),
    path("models/train", models.train, name="train"),
    path("models/densify", models.densify, name="densify"),
    path("models/suggest", models.suggest, name="suggest"),
    path(f"{REGION}/cues", cue_views.region_cues, name="cues"),
    path("cues/<int:cue_id>/<slug:picture>.jpg", cue_views.cue_picture, name="cue-picture"),
    path("models/map", models.map_images, name="map-images"),
    path("models/loop", models.switch_loop, name="switch-loop"),
    path(VERSION, models.version, name="model-version"),
    path(f"{VERSION}/promote", models.promote, name="promote"),
    path(f"{VERSION}/resume", models.resume, name="resume-training"),
    path(f"{VERSION}/analyse", models.analyse, name="analyse"),
    path(f"{VERSION}/audit", models.audit, name="audit"),
    # Experiments
    path("experiments", experiments.experiment_list, name="experiments"),
    path("experiments/new", experiments.new, name="new-experiment"),
    path(EXPERIMENT, experiments.experiment, name="experiment"),
    path(f"{EXPERIMENT}/stop", experiments.switch, {"is_on": False}, "stop-experiment"),
    path(f"{EXPERIMENT}/resume", experiments.switch, {"is_on": True}, "resume-experiment"),
    path(f"{EXPERIMENT}/<slug:table>.csv", experiments.table, name="experiment-table"),
    path(f"{EXPERIMENT}/results.zip", experiments.archive, name="experiment-archive"),
    *campaign_patterns,
    *removing_patterns,
]

urlpatterns = [
    path("", projects.home, name="home"),
    path("projects", projects.create, name="create-project"),
    path("sign-in/<str:secret>", account.redeem, name="sign-in"),
    path("sign-in", account.signed_out, name="signed-out"),
    path("sign-out", account.sign_out, name="sign-out"),
    path("join/<str:secret>", members.invitation, name="invitation"),
    path("account", account.account, name="account"),
    path("allowances", allowance_views.allowance_list, name="allowances"),
    path("p/<str:slug>/", include(project_patterns)),
]
