"""Settles a table of votes, or tries a stopping rule on it."""

from dataclasses import dataclass, replace

from annotation.consensus.dawid_skene import dawid_skene, vote_shares
from annotation.consensus.replay import (
    Plan,
    Replay,
    Score,
    labels_in,
    playable_items,
    replay,
    score,
)
from annotation.vote_files.reading import VoteFile
from common.errors import Refusal

METHODS = ("majority", "dawid-skene")
NO_AND_YES = [("0", "1"), ("-1", "1"), ("no", "yes"), ("false", "true"), ("absent", "present")]
# The most numbers that one array may hold: 400 MB.
MAX_CELLS = 50_000_000


@dataclass(frozen=True)
class Aggregate:
    labels: dict[str, str]
    # The winning label's share of the votes, or its posterior.
    confidences: dict[str, float]
    tied_items: list[str]


@dataclass(frozen=True)
class Trial:
    plan: Plan
    replay: Replay
    score: Score
    skipped_items: int
    # True labels that no vote names, so that no rule can get them right.
    unvoted_labels: list[str]


def aggregate_votes(file: VoteFile, *, method: str) -> Aggregate:
    """A tie goes to the label that sorts first."""
    names = labels_in(file.votes)
    label_index = {name: index for index, name in enumerate(names)}
    worker_index: dict[str, int] = {}
    items, workers, labels = [], [], []
    for index, by_worker in enumerate(file.votes.values()):
        for worker, label in by_worker.items():
            items.append(index)
            workers.append(worker_index.setdefault(worker, len(worker_index)))
            labels.append(label_index[label])

    confusion_rows = 0 if method == "majority" else len(worker_index) * len(names)
    if max(len(file.votes), confusion_rows) * len(names) > MAX_CELLS:
        raise Refusal(
            f"{file.name} has {len(names):,} different labels, too many for {method}. "
            "Check that the label column holds categories."
        )
    if method == "majority":
        shares = vote_shares(items, labels)
    else:
        shares = dawid_skene(items, workers, labels).posteriors
    best = shares.max(axis=1)
    tied = (shares == best[:, None]).sum(axis=1) > 1
    return Aggregate(
        {item: names[index] for item, index in zip(file.votes, shares.argmax(axis=1), strict=True)},
        dict(zip(file.votes, best.round(4).tolist(), strict=True)),
        [item for item, is_tied in zip(file.votes, tied, strict=True) if is_tied],
    )


def replay_votes(file: VoteFile, truth: dict[str, str], *, plan: Plan) -> Trial:
    """Fills in the plan's `yes` where the two labels are a usual spelling of no and yes."""
    labels = labels_in(file.votes)
    _check_plan(plan, labels)
    if not truth.keys() & file.votes.keys():
        raise Refusal(
            f"The truth has items such as “{min(truth)}”, but {file.name} has "
            f"“{min(file.votes)}”. Name items alike in both."
        )
    if set(truth.values()).isdisjoint(labels):
        raise Refusal(
            f"The truth has labels such as “{min(truth.values())}”, but the votes have "
            f"“{labels[0]}”. Spell labels alike in both."
        )
    playable = playable_items(file.votes, truth, plan)
    if not playable:
        most = max(len(file.votes[item]) for item in truth.keys() & file.votes.keys())
        raise Refusal(
            f"No item with a true label has {plan.votes} votes in {file.name}. Try --votes {most}."
        )
    plan = replace(plan, yes=plan.yes or _usual_yes(labels))
    result = replay(file.votes, truth, plan)
    return Trial(
        plan,
        result,
        score(result.settled, truth),
        skipped_items=len(file.votes) - len(playable),
        unvoted_labels=sorted({truth[item] for item in playable} - set(labels)),
    )


def _check_plan(plan: Plan, labels: list[str]) -> None:
    if plan.votes < 1:
        raise Refusal("--votes must be 1 or more.")
    if not 0 <= plan.gold_share < 1:
        raise Refusal("--gold-share must be at least 0 and less than 1, so that items are left.")
    if plan.gold_per_worker < 0:
        raise Refusal("--gold-per-worker must be 0 or more.")
    if plan.yes is not None and len(labels) != 2:
        raise Refusal(f"--yes is for votes with two labels; these have {len(labels)}. Omit it.")
    if plan.yes is not None and plan.yes not in labels:
        raise Refusal(f"No vote says “{plan.yes}”. Give --yes {labels[0]} or --yes {labels[1]}.")


def _usual_yes(labels: list[str]) -> str | None:
    spelled = {label.casefold(): label for label in labels}
    for no, yes in NO_AND_YES:
        if len(labels) == 2 and spelled.keys() == {no, yes}:
            return spelled[yes]
    return None
