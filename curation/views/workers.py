"""Inviting, trusting and revoking workers."""

from collections.abc import Callable
from functools import partial

from django import forms
from django.conf import settings
from django.db import transaction
from django.db.models import Max, Sum
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotation import progress, tokens, workers
from annotation.models import Worker
from curation import study_changes
from curation.addresses import site_url
from curation.views.access import project_view
from datasets.models import Project
from jobs.errors import Refusal

ACTIONS: dict[str, Callable[[Worker], None]] = {
    "trust": partial(workers.set_trust, trusted=True),
    "distrust": partial(workers.set_trust, trusted=False),
    "revoke": workers.revoke_link,
    "reissue": workers.reissue_link,
}


class InvitationForm(forms.Form):
    names = forms.CharField(max_length=50_000)
    rule = forms.ChoiceField(choices=[("paper", "paper"), ("keep", "keep")], required=False)
    revision = forms.IntegerField(required=False)

    def clean_names(self) -> list[str]:
        names = [line.strip() for line in self.cleaned_data["names"].splitlines() if line.strip()]
        if any(len(name) > Worker.MAX_NAME_LENGTH for name in names):
            raise forms.ValidationError("too long")
        return names


@project_view
def worker_list(request: HttpRequest, project: Project) -> HttpResponse:
    people = project.workers.annotate(
        answer_count=Sum("assignments__saved_answers", default=0),
        last_seen=Max("assignments__submitted_at"),
    ).order_by("id")
    context = {
        "project": project,
        "workers": [(w, site_url(request) + tokens.worker_path(w)) for w in people],
        "stages": progress.study_progress(project),
        "members": project.members.select_related("user").order_by("id"),
        "is_reachable": bool(settings.IMPASTO_URL),
    }
    return render(request, "curation/workers.html", context)


@require_POST
@project_view
def invite(request: HttpRequest, project: Project) -> HttpResponse:
    form = InvitationForm(request.POST)
    if not form.is_valid():
        raise Refusal(f"Give one name a line, each of at most {Worker.MAX_NAME_LENGTH} characters.")
    names, rule = form.cleaned_data["names"], form.cleaned_data["rule"]
    if workers.needs_rule_choice(project) and not rule:
        paper = study_changes.propose(project, study_changes.with_preset_rules(project, "paper"))
        context = {"project": project, "names": "\n".join(names), "proposal": paper}
        return render(request, "curation/choose_rule.html", context)

    with transaction.atomic():
        if rule == "paper":
            study = study_changes.with_preset_rules(project, "paper")
            study_changes.change_study(project, study, seen_revision=form.cleaned_data["revision"])
        elif rule == "keep":
            workers.confirm_one_vote_crowd(project)
        workers.invite_workers(project, names)
    return redirect("workers", project.slug)


@require_POST
@project_view
def change_worker(
    request: HttpRequest, project: Project, worker_id: int, action: str
) -> HttpResponse:
    worker = get_object_or_404(project.workers, pk=worker_id)
    # A curator's own link can be replaced, but curators are always trusted and never shut out.
    if action not in ACTIONS or (worker.user_id and action != "reissue"):
        raise Http404
    ACTIONS[action](worker)
    return redirect("workers", project.slug)
