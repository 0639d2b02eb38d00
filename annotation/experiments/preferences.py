"""How often each of two conditions is chosen, among workers who took time to look."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean, median
from typing import Any

import numpy as np

from annotation.consensus.accuracy import Accuracy, balanced_accuracy
from annotation.experiments.responses import Group, Response, Responses, by_group
from datasets.exporters.base import Table

# As in van Zuijlen et al., "Materials In Paintings (MIP)", 2021.
LEAST_MEAN_SECONDS = 1.0
RESAMPLES = 1000


@dataclass(frozen=True)
class Preference:
    group: Group
    # By condition: the share of choices that it got, with a 95% interval.
    shares: dict[str, Accuracy]
    workers: int
    median_seconds: float


@dataclass(frozen=True)
class Preferences:
    groups: list[Preference]
    kept: int
    left_out: int
    # Of the kept choices. Far from a half, people went by the side.
    left_share: float | None


def analyse(responses: Responses) -> Preferences:
    hasty = hasty_workers(responses.each)
    kept = [response for response in responses.each if response.worker not in hasty]
    conditions = responses.experiment.conditions
    return Preferences(
        [_preference(group, its, conditions) for group, its in by_group(kept)],
        kept=len({response.worker for response in kept}),
        left_out=len(hasty),
        left_share=fmean(each.content["side"] == "left" for each in kept) if kept else None,
    )


def hasty_workers(responses: Sequence[Response]) -> set[str]:
    """A browser can claim any response time, so the pace that the server saw counts too."""
    by_worker = defaultdict(list)
    for response in responses:
        by_worker[response.worker].append(
            (response.content["response_seconds"], response.page_pace)
        )
    return {
        w for w, times in by_worker.items() if np.mean(times, axis=0).min() < LEAST_MEAN_SECONDS
    }


def tables(responses: Responses) -> list[Table]:
    def preferences() -> Iterator[list[Any]]:
        for each in analyse(responses).groups:
            for condition, share in each.shares.items():
                figures = (round(figure, 4) for figure in (share.value, share.low, share.high))
                yield [*each.group, condition, *figures, share.asked, each.workers]

    def choices() -> Iterator[list[Any]]:
        hasty = hasty_workers(responses.each)
        for each in responses.each:
            chosen = responses.experiment.conditions[_chosen(each)]
            how = each.content["side"], each.content["response_seconds"]
            yield [*each.identity, each.worker, chosen, *how, each.worker in hasty]

    figures = ["condition", "share", "low", "high", "choices", "workers"]
    choice = ["worker", "chosen", "side", "response_seconds", "is_left_out"]
    return [
        Table("preferences", [*responses.group_columns, *figures], preferences()),
        Table("choices", [*responses.identity_columns, *choice], choices()),
    ]


def _preference(group: Group, responses: Sequence[Response], conditions: list[str]) -> Preference:
    first = _share_of_first(responses)
    second = Accuracy(1 - first.value, 1 - first.high, 1 - first.low, first.asked)
    return Preference(
        group,
        dict(zip(conditions, (first, second), strict=True)),
        workers=len({response.worker for response in responses}),
        median_seconds=median(response.content["response_seconds"] for response in responses),
    )


def _share_of_first(responses: Sequence[Response]) -> Accuracy:
    """One worker's choices are alike, and so are one trial's, so both are resampled.

    Owen, "The Pigeonhole Bootstrap", 2007. The interval is never narrower than Wilson's, which
    holds where a handful of choices all agree.
    """
    is_first = np.array([_chosen(response) == 0 for response in responses])
    plain = balanced_accuracy({"": (int(is_first.sum()), len(is_first))})
    assert plain
    workers = np.unique([each.worker for each in responses], return_inverse=True)[1]
    trials = np.unique([each.trial.pk for each in responses], return_inverse=True)[1]
    rng, shares = np.random.default_rng(0), []
    for _ in range(RESAMPLES):
        by_worker, by_trial = (
            np.bincount(rng.integers(ids.max() + 1, size=ids.max() + 1), minlength=ids.max() + 1)[
                ids
            ]
            for ids in (workers, trials)
        )
        if (weights := by_worker * by_trial).any():
            shares.append(weights @ is_first / weights.sum())
    low, high = np.percentile(shares, [2.5, 97.5]).tolist()
    return Accuracy(plain.value, min(low, plain.low), max(high, plain.high), plain.asked)


def _chosen(response: Response) -> int:
    return int(response.trial.stimuli.index(response.content["stimulus"]))
