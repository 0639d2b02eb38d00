"""Gathers each subject's addresses.

A subject's `urls` lists its `pages` and API `calls` within a project, and its `site_pages` and
`site_calls` outside one.
"""

from django.urls import URLPattern, include, path

from curation.accounts import urls as accounts
from curation.campaigns import urls as campaigns
from curation.dashboard import urls as dashboard
from curation.experiments import urls as experiments
from curation.explorer import urls as explorer
from curation.exports import urls as exports
from curation.imports import urls as imports
from curation.members import urls as members
from curation.projects import urls as projects
from curation.quality import urls as quality
from curation.releases import urls as releases
from curation.removing import urls as removing
from curation.review import urls as review
from curation.study import urls as study
from curation.training import urls as training
from curation.workers import urls as workers

SUBJECTS = (
    *(accounts, campaigns, dashboard, experiments, explorer, exports, imports, members, projects),
    *(quality, releases, removing, review, study, training, workers),
)


def _gather(name: str) -> list[URLPattern]:
    return [pattern for subject in SUBJECTS for pattern in getattr(subject, name, ())]


urlpatterns = [
    *_gather("site_pages"),
    path("p/<str:slug>/", include(_gather("pages"))),
    path("api/", include(_gather("site_calls"))),
    path("api/projects/<str:slug>/", include(_gather("calls"))),
]
