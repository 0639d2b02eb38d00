"""Images through time, and whether a century's materials differ from the whole's."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from datasets.statistics.presence import PresenceTable


@dataclass(frozen=True)
class CenturyTests:
    # Centuries by materials: exact and two-sided, with Holm's correction. NaN where untestable.
    by_material: NDArray[np.float64]
    # The paper's test: a century's shares against the overall ones, paired by material.
    t_tests: list[float]


def period_starts(years: NDArray[np.float64], length: int) -> NDArray[np.float64]:
    """For each (from, to), the first year of the period that holds its middle.

    NaN if it is undated, or its range is longer than a period: "18th century" is not the 1740s.
    """
    starts = years.mean(axis=1) // length * length
    return np.where(years[:, 1] - years[:, 0] <= length, starts, np.nan)


def compare_centuries(centuries: list[PresenceTable], overall: PresenceTable) -> CenturyTests:
    shape = len(centuries), overall.present.shape[1]
    present = np.reshape([century.present.sum(axis=0) for century in centuries], shape)
    settled = np.reshape([century.counted.sum(axis=0) for century in centuries], shape)
    all_present, all_settled = overall.present.sum(axis=0), overall.counted.sum(axis=0)
    log_factorials = np.append(0, np.log(np.arange(1, len(overall.present) + 1)).cumsum())
    p_values = np.full(shape, np.nan)
    # If a century were like the whole, its images would be a random draw from it.
    for at in zip(*np.nonzero((settled > 0) & (settled < all_settled)), strict=True):
        draw = all_settled[at[1]], all_present[at[1]], settled[at]
        p_values[at] = _two_sided(present[at], *draw, log_factorials)
    shares = overall.shares()
    return CenturyTests(holm(p_values), [_t_test(it.shares() - shares) for it in centuries])


def _two_sided(
    found: int, total: int, marked: int, drawn: int, log_factorials: NDArray[np.float64]
) -> float:
    """Twice the lesser hypergeometric tail. Importing scipy.stats would take a page a second."""
    possible = np.arange(max(0, drawn + marked - total), min(marked, drawn) + 1)
    cells = [possible, marked - possible, drawn - possible, total - marked - drawn + possible]
    logs = -log_factorials[np.array(cells)].sum(axis=0)
    chances = np.exp(logs - logs.max())
    tails = chances[possible <= found].sum(), chances[possible >= found].sum()
    return float(min(1, 2 * min(tails) / chances.sum()))


def _t_test(differences: NDArray[np.float64]) -> float:
    from scipy.special import stdtr

    known = differences[~np.isnan(differences)]
    if len(set(known.round(12))) < 2:
        return np.nan
    t = known.mean() / known.std(ddof=1) * np.sqrt(len(known))
    return float(2 * stdtr(len(known) - 1, -abs(t)))


def holm(p_values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Holm, "A simple sequentially rejective multiple test procedure", 1979. NaNs are no tests."""
    flat = p_values.ravel()
    tested = np.argsort(flat)[: np.count_nonzero(~np.isnan(flat))]
    adjusted = np.full_like(flat, np.nan)
    scaled = flat[tested] * np.arange(len(tested), 0, -1)
    adjusted[tested] = np.minimum(1, np.maximum.accumulate(scaled))
    return adjusted.reshape(p_values.shape)
