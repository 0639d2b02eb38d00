from django.urls import include, path

from curation.explorer import api as dataset
from curation.explorer import correction_api
from curation.exports import api as exports
from curation.members import api as members
from curation.projects import api as projects
from curation.releases import api as releases
from curation.removing import api as removing
from curation.review import api as decisions

IMAGE = "images/<int:image_id>"
REGION = "regions/<int:region_id>"

project_patterns = [
    path("images", dataset.ImageListView.as_view()),
    path(IMAGE, correction_api.CorrectableImageView.as_view()),
    path("regions", dataset.RegionListView.as_view()),
    path(REGION, dataset.RegionView.as_view()),
    path("statistics", dataset.StatisticsView.as_view()),
    # Curation
    path("review", decisions.ReviewListView.as_view()),
    path("review/verdict", decisions.VerdictView.as_view()),
    path("review/relabel", decisions.RelabelView.as_view()),
    path(f"{IMAGE}/regions", decisions.NewRegionView.as_view()),
    path(f"{IMAGE}/presence", decisions.PresenceView.as_view()),
    path(f"{IMAGE}/history", decisions.PresenceHistoryView.as_view()),
    path(f"{REGION}/points", decisions.PointsView.as_view()),
    path(f"{REGION}/outline", decisions.OutlineView.as_view()),
    path(f"{REGION}/history", decisions.RegionHistoryView.as_view()),
    path("decisions/<int:decision_id>/undo", decisions.UndoView.as_view()),
    # Downloads
    path("exports", exports.StartExportView.as_view()),
    path("exports/<int:job_id>", exports.ExportView.as_view(), name="export"),
    path("exports/<int:job_id>/download", exports.DownloadView.as_view(), name="download"),
    path("releases", releases.ReleaseListView.as_view()),
    path("releases/<str:name>", releases.ReleaseView.as_view()),
    path(
        "releases/<str:name>/<str:file_name>",
        releases.ReleaseFileView.as_view(),
        name="release-file",
    ),
    # Removing
    path("removal", removing.ProjectRemovalView.as_view()),
    path("images/removal", removing.ImageRemovalView.as_view()),
    path("imports", removing.ImportListView.as_view()),
    path("imports/<int:imported_id>/removal", removing.ImportRemovalView.as_view()),
    # Members
    path("members", members.MemberListView.as_view()),
    path("members/<int:member_id>", members.MemberView.as_view()),
    path("invitations", members.InvitationView.as_view()),
]

urlpatterns = [
    path("projects", projects.ProjectListView.as_view()),
    path("projects/<str:slug>", projects.ProjectDetailView.as_view(), name="project-api"),
    path("projects/<str:slug>/", include(project_patterns)),
]
