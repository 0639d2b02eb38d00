"""The export page. The archives themselves are served by the API."""

from django.http import HttpResponse
from django.shortcuts import redirect

from curation import exporting
from curation.access import Access
from curation.filter_bar import describe, query_of, subset_counts
from curation.selecting.explorer import Filters
from curation.views.access import ProjectRequest, public_view
from curation.views.filtering import filtered, readers_subset
from curation.views.polling import render_live
from datasets.exporters import FORMATS
from datasets.exporters.writing import omissions
from datasets.models import Project

EXPORTS_SHOWN = 10
# Where a visitor's session keeps the ids of their exports, as they have no account.
OWN_EXPORTS = "exports"


@public_view
@filtered()
def exports(request: ProjectRequest, project: Project, filters: Filters) -> HttpResponse:
    own = request.session.get(OWN_EXPORTS, [])
    if (format_name := request.POST.get("format", "")) in FORMATS:
        with_images = "images" in request.POST
        order = exporting.order_for(
            request.access, format_name, with_images=with_images, filters=filters
        )
        job = exporting.start_export(project, order)
        if not request.access.is_member:
            request.session[OWN_EXPORTS] = [job.pk, *own][:EXPORTS_SHOWN]
        return redirect(request.get_full_path())

    jobs = exporting.visible_exports(project, request.access)
    jobs = (
        jobs.filter(arguments__access__gt=int(Access.PUBLIC))
        if request.access.is_member
        else jobs.filter(pk__in=own)
    )
    context = {
        "project": project,
        "filters": filters,
        "query": query_of(filters),
        "chips": describe(filters),
        **subset_counts(readers_subset(request, project, filters), filters),
        "formats": FORMATS.values(),
        "jobs": [
            (
                job,
                describe(job.arguments["filters"]),
                omissions(FORMATS[job.arguments["format"]], job.result.get("counts", {})),
            )
            for job in jobs[:EXPORTS_SHOWN]
        ],
    }
    return render_live(request, "curation/exports.html", "curation/parts/exports.html", context)
