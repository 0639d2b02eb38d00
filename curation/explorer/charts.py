"""The statistics, arranged to be drawn. Each chart is a table, so a screen reader can read it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from curation.templatetags.pictures import heat_address
from datasets.statistics.heatmaps import Heatmap
from datasets.statistics.report import NO_ABSENCE, PERIOD_YEARS, Century, Shares, Statistics

MOST_BARS = 30
MOST_COLUMNS = 60
SIGNIFICANT_BELOW = 0.05


@dataclass(frozen=True)
class Bar:
    label: str
    value: float
    # Of the longest.
    percent: float
    note: str = ""


@dataclass(frozen=True)
class Cell:
    share: float | None
    # "above" or "below" the overall share, if the test says so.
    differs: str = ""

    @property
    def percent(self) -> int:
        return round(100 * (self.share or 0))


def chart_context(statistics: Statistics) -> dict[str, Any]:
    counts, per_image = statistics.materials, statistics.materials_per_image
    settled = {name: share for name, share in statistics.presence.items() if share is not None}
    # The commonest first, in every chart of presence.
    names = sorted(settled, key=lambda name: -settled[name])[:MOST_BARS]
    by_regions = sorted(
        counts.items(), key=lambda item: (-item[1].regions, -item[1].unreviewed_regions)
    )
    fine = [
        (label, n, name) for name, its in counts.items() for label, n in its.fine_labels.items()
    ]
    return {
        "statistics": statistics,
        "no_absence": NO_ABSENCE,
        "most_bars": MOST_BARS,
        "is_cut_short": max(len(counts), len(fine), len(statistics.images_per_gallery)) > MOST_BARS,
        "region_bars": _bars(
            (name, its.regions, f"+ {its.unreviewed_regions:,}" if its.unreviewed_regions else "")
            for name, its in by_regions[:MOST_BARS]
            if its.regions or its.unreviewed_regions
        ),
        "fine_bars": _bars(sorted(fine, key=lambda row: -row[1])[:MOST_BARS]),
        "year_bars": _year_bars(statistics.images_per_20_years),
        "gallery_bars": _bars(
            (*row, "") for row in list(statistics.images_per_gallery.items())[:MOST_BARS]
        ),
        "presence_bars": [
            Bar(
                name,
                round(100 * settled[name]),
                100 * settled[name],
                f"of {counts[name].images_settled:,}",
            )
            for name in names
        ],
        "per_image_bars": _bars((str(k), n, "") for k, n in enumerate(per_image.histogram)),
        "names": names,
        "cooccurrence": _rows(names, statistics.cooccurrence),
        "likelihood": _rows(names, statistics.likelihood),
        "overall": [Cell(settled[name]) for name in names],
        "centuries": [
            (c, _century_cells(c, names, settled)) for c in statistics.centuries if names
        ],
    }


def heatmap_pictures(heatmap: Heatmap) -> list[tuple[str, int, str]]:
    """The source, its number of boxes, and its picture."""
    return [(source, it.boxes, heat_address(it.cover)) for source, it in heatmap.layers.items()]


def _bars(rows: Iterable[tuple[str, int, str]]) -> list[Bar]:
    listed = list(rows)
    longest = max((value for _, value, _ in listed), default=0) or 1
    return [Bar(label, value, 100 * value / longest, note) for label, value, note in listed]


def _year_bars(counts: dict[int, int]) -> list[Bar]:
    """Empty periods are drawn too, unless an outlier would make that most of the chart."""
    span = range(min(counts), max(counts) + 1, PERIOD_YEARS) if counts else range(0)
    years = span if len(span) <= MOST_COLUMNS else list(counts)
    return _bars((str(year), counts.get(year, 0), "") for year in years)


def _rows(names: list[str], matrix: dict[str, Shares]) -> list[tuple[str, list[Cell]]]:
    return [(row, [Cell(matrix[row][column]) for column in names]) for row in names]


def _century_cells(century: Century, names: list[str], overall: dict[str, float]) -> list[Cell]:
    cells = []
    for name in names:
        share, p_value = century.presence[name], century.p_values[name]
        if share is not None and p_value is not None and p_value < SIGNIFICANT_BELOW:
            cells.append(Cell(share, "above" if share > overall[name] else "below"))
        else:
            cells.append(Cell(share))
    return cells
