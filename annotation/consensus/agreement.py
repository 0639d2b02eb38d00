"""How far workers agree beyond chance.

Krippendorff, "Computing Krippendorff's Alpha-Reliability", 2011, for nominal data.
"""

from collections import Counter
from collections.abc import Iterable, Mapping


def krippendorff_alpha(tallies: Iterable[Mapping[str, int]]) -> float | None:
    """1 is perfect agreement and 0 is chance, given each question's votes for each choice.

    Questions with one vote say nothing and are left out. None if the rest hold fewer than two
    different choices. Pass questions that got all their votes: stopping early biases the figure.
    """
    totals: Counter[str] = Counter()
    observed = 0.0
    for tally in tallies:
        if sum(tally.values()) > 1:
            totals.update(tally)
            observed += _disagreement(tally)
    if len(+totals) < 2:
        return None
    return 1 - observed / _disagreement(totals)


def _disagreement(tally: Mapping[str, int]) -> float:
    """The ordered pairs of votes that differ, scaled so that each vote counts once."""
    cast = sum(tally.values())
    return (cast**2 - sum(count**2 for count in tally.values())) / (cast - 1)
