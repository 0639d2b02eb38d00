"""The worker's pages and their images. They go by the address alone and set no cookie."""

from collections.abc import Iterable
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.http import require_safe

from annotation.campaigns import arrivals
from annotation.instructions import examples, versions
from annotation.marketplaces import MARKETPLACES
from annotation.marketplaces.base import MarketplaceError, TurnedAway
from annotation.marketplaces.wording import describe_task
from annotation.models import Listing
from annotation.pages.examples import example_page
from annotation.stages import STAGES
from annotation.stages.base import Stage
from annotation.workers import pictures, tokens
from datasets.images.files import read_file
from datasets.models import Project

# An example's address stays the same from page to page, and must stop showing one that is held.
BRIEFLY_CACHED = {"Cache-Control": "private, max-age=600"}


@require_safe
@never_cache
def work(request: HttpRequest, token: str) -> HttpResponse:
    worker = tokens.worker_for(token)
    if worker is None:
        return render(request, "work/dead_link.html", status=403)
    context = _frame(worker.project, STAGES.values()) | {"worker": worker, "token": token}
    return render(request, "work/work.html", context)


@require_safe
@never_cache
@xframe_options_exempt
def join(request: HttpRequest, key: str) -> HttpResponse:
    """Where a marketplace sends its workers."""
    listing = Listing.objects.filter(key=key).select_related("campaign__project").first()
    if listing is None:
        return _turn_away(request, "This task no longer exists. Please return it.", status=404)
    campaign = listing.campaign
    market = MARKETPLACES[campaign.marketplace].title
    try:
        task = arrivals.arrive(listing, request.GET)
    except TurnedAway as refusal:
        return _turn_away(request, str(refusal), status=403)
    except MarketplaceError:
        text = f"We could not reach {market} to check your place. Please reload in a moment."
        return _turn_away(request, text, status=503)
    if task is None:
        pitch = describe_task(campaign)
        return show_example(request, campaign.project, campaign.stage, pitch=pitch)
    context = _frame(campaign.project, [STAGES[campaign.stage]]) | {
        "worker": task.worker,
        "token": tokens.task_token(task),
        "marketplace": market,
    }
    return render(request, "work/work.html", context)


def show_example(request: HttpRequest, project: Project, stage: str, **extra: Any) -> HttpResponse:
    instructions = versions.as_it_stands(project, STAGES[stage])
    context = _frame(project, [STAGES[stage]]) | {"page": example_page(project, STAGES[stage])}
    context |= {"instructions": instructions, **extra}
    if page := context["page"]:
        told = versions.for_page(instructions, page["items"], tokens.examples_path(project))
        context["page"] = page | {"instructions": told}
    return render(request, "work/example.html", context)


@require_safe
def picture(request: HttpRequest, **parts: str) -> HttpResponse:
    asked = pictures.Asked(**parts)
    try:
        content = read_file(pictures.stored_names([asked])[asked])
    except (KeyError, FileNotFoundError):
        raise Http404 from None
    return HttpResponse(content, headers=asked.headers)


@require_safe
def example_picture(request: HttpRequest, token: str, key: str) -> HttpResponse:
    reader = tokens.examples_reader(token)
    jpeg = reader and examples.picture_for_workers(reader[0], key, worker_id=reader[1])
    if not jpeg:
        raise Http404
    return HttpResponse(jpeg, "image/jpeg", headers=BRIEFLY_CACHED)


def _frame(project: Project, stages: Iterable[Stage]) -> dict[str, Any]:
    rules = project.rules
    return {
        "project": project,
        "noun": rules.noun,
        "stages": [(stage, rules.worded(stage.pitch)) for stage in stages],
    }


def _turn_away(request: HttpRequest, message: str, *, status: int) -> HttpResponse:
    return render(request, "work/turned_away.html", {"message": message}, status=status)
