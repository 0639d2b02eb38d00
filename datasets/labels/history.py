"""Records curators' decisions, keeps one from overwriting another's unseen, and takes them back.

A project's revision is the id of its latest decision. Read it before the labels that it stands for.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Max, Q, QuerySet

from common.bulk import create_rows
from common.errors import Refusal
from datasets import changes
from datasets.labels import derived
from datasets.labels.states import Label, State, overwritten, read_states, restore, summarise
from datasets.models import Change, Decision, FineLabel, Flag, Image, Presence, Project, Region


class Conflict(Refusal):
    """The label is no longer as the curator saw it."""


@dataclass(frozen=True)
class Decider:
    project: Project
    curator: User
    # The revision at which they saw the labels.
    seen: int = 0

    def unseen_changes(self) -> QuerySet[Change]:
        """Other curators', since then."""
        return Change.objects.filter(decision__gt=self.seen).exclude(decision__curator=self.curator)


def revision(project: Project) -> int:
    return project.decisions.aggregate(last=Max("id"))["last"] or 0


def image_revision(image: Image) -> int:
    """As good as the project's for this image's labels, and it changes only with them."""
    return image.changes.aggregate(last=Max("decision"))["last"] or 0


@contextmanager
def recording(
    by: Decider,
    image_ids: Collection[int],
    region_ids: Collection[int] | None = None,
    *,
    is_undoable: bool = True,
) -> Iterator[Decision]:
    """Record what the block does to these images' labels, or raise Conflict and undo it.

    `region_ids` names the only existing regions that it may touch. If it changes nothing, the
    decision is left unsaved.
    """
    with transaction.atomic():
        changes.lock_project(by.project)
        regions = Region.objects.filter(image__in=image_ids)
        if region_ids is not None:
            last_id = regions.aggregate(last=Max("id"))["last"] or 0
            regions = regions.filter(Q(pk__in=region_ids) | Q(pk__gt=last_id))
        presences = Presence.objects.filter(image__in=image_ids)
        flags = Flag.objects.filter(image__in=image_ids, resolved_at=None)
        open_flag_ids = set(flags.values_list("id", flat=True))
        before = read_states(presences.all(), regions)
        decision = Decision(project=by.project, curator=by.curator, is_undoable=is_undoable)

        yield decision

        after = read_states(presences.all(), regions)
        altered = [label for label in before | after if before.get(label) != after.get(label)]
        # A named region may be left as it is and still be what the decision rests on.
        named = set(region_ids or ())
        at_stake = [*altered, *(label for label in before if label.region_id in named)]
        is_new = altered and not decision.undoes
        if is_new and (rival := _latest_among(by.unseen_changes(), at_stake)):
            raise Conflict(
                f"{_describe(rival)} since you looked. Nothing was changed: look again first."
            )
        decision.resolved_flag_ids = sorted(open_flag_ids - {*flags.values_list("id", flat=True)})
        if altered:
            _save(decision, {label: (before.get(label), after.get(label)) for label in altered})


@transaction.atomic
def undo(decision: Decision, *, curator: User) -> Decision:
    """Put back what it overwrote. The undoing is a decision too, so the history keeps both."""
    project = decision.project
    changes.lock_project(project)
    if not undoable(project).filter(pk=decision.pk).exists():
        raise Refusal("That was undone already, or cannot be undone.")
    earlier = {label_of(change): change.before for change in decision.changes.all()}
    standing = Change.objects.filter(decision__undoes=None, decision__undone_by=None)
    if later := _latest_among(standing.filter(decision__gt=decision.pk), earlier):
        advice = (
            "Undo that first." if later.decision.is_undoable else "That made gold, and is final."
        )
        raise Conflict(f"{_describe(later)} since then. {advice}")

    image_ids = {label.image_id for label in earlier}
    region_ids = [label.region_id for label in earlier if label.region_id]
    with recording(Decider(project, curator), image_ids, region_ids, is_undoable=False) as undoing:
        undoing.undoes = decision
        for label, state in earlier.items():
            restore(label, state)
        reopened = Flag.objects.filter(pk__in=decision.resolved_flag_ids)
        reopened.update(resolved_at=None, resolved_by=None)
        derived.labels_changed(project, image_ids)
    undoing.save()
    changes.outlines_owed.send(Project, project=project)
    return undoing


def undoable(project: Project) -> QuerySet[Decision]:
    return project.decisions.filter(is_undoable=True, undone_by=None)


def label_of(change: Change) -> Label:
    return Label(change.image_id, change.material_id, change.region_id)


def _save(decision: Decision, altered: dict[Label, tuple[State | None, State | None]]) -> None:
    decision.save()
    name_of = cache(lambda pk: FineLabel.objects.get(pk=pk).name)
    create_rows(
        [
            Change(
                decision=decision,
                **label._asdict(),
                summary=summarise(label, *states, name_of),
                before=overwritten(label, *states),
            )
            for label, states in altered.items()
        ]
    )


def _latest_among(candidates: QuerySet[Change], labels: Collection[Label]) -> Change | None:
    nearby = candidates.filter(image__in={label.image_id for label in labels}).defer("before")
    wanted = set(labels)
    return next((change for change in nearby.order_by("-id") if label_of(change) in wanted), None)


def _describe(change: Change) -> str:
    what = f"a region of {change.material}" if change.region_id else change.material.name
    return f"{change.decision.curator} has changed {what} in “{change.image}” ({change.summary})"
