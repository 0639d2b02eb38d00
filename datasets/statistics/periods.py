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
    # Imported here because it would add half a second to the start of every command.
    from scipy import stats

    shape = len(centuries), overall.present.shape[1]
    present = np.reshape([century.present.sum(axis=0) for century in centuries], shape)
    settled = np.reshape([century.counted.sum(axis=0) for century in centuries], shape)
    all_present, all_settled = overall.present.sum(axis=0), overall.counted.sum(axis=0)
    # If a century were like the whole, its images would be a random draw from it.
    draw = (all_settled, all_present, settled)
    tails = stats.hypergeom.cdf(present, *draw), stats.hypergeom.sf(present - 1, *draw)
    is_testable = (settled > 0) & (settled < all_settled)
    p_values = np.where(is_testable, np.minimum(1, 2 * np.minimum(*tails)), np.nan)

    t_tests = []
    for century in centuries:
        differences = century.shares() - overall.shares()
        differences = differences[~np.isnan(differences)]
        varies = len(set(differences.round(12))) > 1
        t_tests.append(float(stats.ttest_1samp(differences, 0).pvalue) if varies else np.nan)
    return CenturyTests(holm(p_values), t_tests)


def holm(p_values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Holm, "A simple sequentially rejective multiple test procedure", 1979. NaNs are no tests."""
    flat = p_values.ravel()
    tested = np.argsort(flat)[: np.count_nonzero(~np.isnan(flat))]
    adjusted = np.full_like(flat, np.nan)
    scaled = flat[tested] * np.arange(len(tested), 0, -1)
    adjusted[tested] = np.minimum(1, np.maximum.accumulate(scaled))
    return adjusted.reshape(p_values.shape)
