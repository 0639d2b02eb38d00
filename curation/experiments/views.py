"""Setting up an experiment on a selection of regions, and reading its results."""

from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.text import slugify
from django.views.decorators.http import require_POST

from annotation.experiments import running
from annotation.experiments.responses import Responses, read_responses, split_fields
from annotation.models import Experiment
from annotation.stages import EXPERIMENT_STAGES
from common.errors import Refusal
from curation.common.downloads import table_response
from curation.common.drawing import DRAWING_NEEDS, DrawnRegion
from curation.common.guards import curator, project_view
from curation.experiments import preparing, results
from curation.experiments.conditions import conditions_for
from curation.experiments.form import ExperimentForm
from curation.filters.addresses import filtered
from curation.filters.bar import query_of
from curation.filters.explorer import Filters, select
from datasets.models import Project

SAMPLES_SHOWN = 6
SPLITS = 2


@project_view
def experiment_list(request: HttpRequest, project: Project) -> HttpResponse:
    rows = [(each, EXPERIMENT_STAGES[each.stage]) for each in results.with_progress(project)]
    context = {"project": project, "rows": rows, "stages": EXPERIMENT_STAGES.values()}
    return render(request, "curation/experiments/list.html", context)


@project_view
@filtered()
def new(request: HttpRequest, project: Project, filters: Filters) -> HttpResponse:
    usual = next(iter(EXPERIMENT_STAGES.values()))
    stage, subset = (
        EXPERIMENT_STAGES.get(request.GET.get("stage", ""), usual),
        select(project, filters),
    )
    count, conditions = subset.regions().count(), conditions_for(curator(request))
    form = ExperimentForm(stage, conditions, count, request.POST or None)
    if form.is_valid():
        made = form.experiment(project, query_of(filters))
        try:
            preparing.start(
                made, subset, most=form.cleaned_data["most"], conditions=form.conditions
            )
            return redirect(made)
        except Refusal as refusal:
            form.add_error(None, str(refusal))
    samples = subset.regions().prefetch_related(*DRAWING_NEEDS)[:SAMPLES_SHOWN]
    context = {
        "project": project,
        "form": form,
        "stage": stage,
        "stages": EXPERIMENT_STAGES.values(),
        "query": query_of(filters),
        "region_count": count,
        "samples": [DrawnRegion(region) for region in samples],
    }
    return render(request, "curation/experiments/new.html", context)


@project_view
def experiment(request: HttpRequest, project: Project, experiment_id: int) -> HttpResponse:
    found = get_object_or_404(results.with_progress(project), pk=experiment_id)
    job, stage = preparing.last_job(found), EXPERIMENT_STAGES[found.stage]
    if "HX-Request" in request.headers and job and job.is_active:
        return HttpResponse(status=204)
    if "HX-Request" in request.headers:
        return HttpResponse(headers={"HX-Refresh": "true"})
    responses = _responses(request, found)
    context = {
        "project": project,
        "experiment": found,
        "stage": stage,
        "job": job,
        "samples": found.trials.select_related("region").order_by("id")[: SAMPLES_SHOWN // 2],
        "by_curators": responses.by_curators,
        "fields": split_fields(found),
        "splits": [*responses.split_by, *[""] * SPLITS][:SPLITS],
        "tables": [table.name for table in stage.tables(responses)],
        "results": stage.analyse(responses) if responses.each else None,
    }
    return render(request, "curation/experiments/experiment.html", context)


@require_POST
@project_view
def switch(request: HttpRequest, project: Project, experiment_id: int, is_on: bool) -> HttpResponse:
    found = get_object_or_404(project.experiments, pk=experiment_id)
    if is_on:
        preparing.resume(found)
    else:
        running.switch(found, is_on=False)
    return redirect(found)


@project_view
def table(request: HttpRequest, project: Project, experiment_id: int, table: str) -> HttpResponse:
    found = get_object_or_404(project.experiments, pk=experiment_id)
    for each in EXPERIMENT_STAGES[found.stage].tables(_responses(request, found)):
        if each.name == table:
            return table_response(project, each)
    raise Http404


@project_view
def archive(request: HttpRequest, project: Project, experiment_id: int) -> FileResponse:
    found = get_object_or_404(project.experiments, pk=experiment_id)
    name = f"{project.slug}-{slugify(found.title) or found.pk}.zip"
    file = results.write_archive(_responses(request, found))
    return FileResponse(file, as_attachment=True, filename=name)


def _responses(request: HttpRequest, found: Experiment) -> Responses:
    split_by = list(dict.fromkeys(filter(None, request.GET.getlist("by"))))[:SPLITS]
    if unknown := set(split_by) - set(split_fields(found)):
        raise Refusal(f"There is no field “{unknown.pop()[:50]}” to split by.")
    return read_responses(found, split_by, with_curators="no_curators" not in request.GET)
