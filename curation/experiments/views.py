"""Setting up an experiment on a selection of regions, and reading its results."""

from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation.experiments.responses import split_fields
from annotation.stages import experiment_stages
from common.errors import Refusal
from curation.common.drawing import DRAWING_NEEDS, DrawnRegion
from curation.common.guards import curator, project_button, project_view
from curation.experiments import preparing, results
from curation.experiments.form import ExperimentForm
from curation.filters.addresses import filtered
from curation.filters.explorer import Filters
from datasets.models import Project

SAMPLES_SHOWN = 6


@project_view
def experiment_list(request: HttpRequest, project: Project) -> HttpResponse:
    rows = [(each, results.stage_of(each)) for each in results.with_progress(project)]
    context = {"project": project, "rows": rows, "stages": experiment_stages().values()}
    return render(request, "curation/experiments/list.html", context)


@project_view
@filtered()
def new(request: HttpRequest, project: Project, filters: Filters) -> HttpResponse:
    usual = next(iter(experiment_stages().values()))
    stage = experiment_stages().get(request.GET.get("stage", ""), usual)
    form = ExperimentForm(project, stage, filters, curator(request), request.POST or None)
    if form.is_valid():
        try:
            return redirect(form.start())
        except Refusal as refusal:
            form.add_error(None, str(refusal))
    samples = form.subset.regions().prefetch_related(*DRAWING_NEEDS)[:SAMPLES_SHOWN]
    context = {
        "project": project,
        "form": form,
        "stage": stage,
        "stages": experiment_stages().values(),
        "query": form.selection,
        "region_count": form.region_count,
        "samples": [DrawnRegion(region) for region in samples],
    }
    return render(request, "curation/experiments/new.html", context)


@project_view
def experiment(request: HttpRequest, project: Project, experiment_id: int) -> HttpResponse:
    found = get_object_or_404(results.with_progress(project), pk=experiment_id)
    job, stage = preparing.last_job(found), results.stage_of(found)
    if "HX-Request" in request.headers and job and job.is_active:
        return HttpResponse(status=204)
    if "HX-Request" in request.headers:
        return HttpResponse(headers={"HX-Refresh": "true"})
    responses = results.asked_for(found, request.GET)
    context = {
        "project": project,
        "experiment": found,
        "stage": stage,
        "job": job,
        "samples": found.trials.select_related("region").order_by("id")[: SAMPLES_SHOWN // 2],
        "by_curators": responses.by_curators,
        "fields": split_fields(found),
        "splits": [*responses.split_by, *[""] * results.MAX_SPLITS][: results.MAX_SPLITS],
        "tables": results.table_names(found),
        "results": stage.analyse(responses) if responses.each else None,
    }
    return render(request, "curation/experiments/experiment.html", context)


@project_button
def switch(request: HttpRequest, project: Project, experiment_id: int, is_on: bool) -> HttpResponse:
    found = get_object_or_404(project.experiments, pk=experiment_id)
    preparing.switch(found, is_on=is_on)
    return redirect(found)


@project_view
def table(request: HttpRequest, project: Project, experiment_id: int, table: str) -> HttpResponse:
    found = get_object_or_404(project.experiments, pk=experiment_id)
    return results.table_download(results.asked_for(found, request.GET), table)


@project_view
def archive(request: HttpRequest, project: Project, experiment_id: int) -> FileResponse:
    found = get_object_or_404(project.experiments, pk=experiment_id)
    return results.archive_download(results.asked_for(found, request.GET))
