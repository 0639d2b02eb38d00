"""Reads a subset and gathers its statistics, by name. A share of nothing is None."""

import math
from collections import Counter
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from django.db.models import Case, Count, Exists, F, IntegerField, OuterRef, Q, When
from numpy.typing import NDArray

from common.raw_rows import number_blocks
from datasets.models import FineLabel, Material, Origin, Presence
from datasets.models.labels import VOUCHED_FOR
from datasets.statistics.heatmaps import Heatmap
from datasets.statistics.periods import compare_centuries, period_starts
from datasets.statistics.presence import PresenceTable
from datasets.subsets import Subset

PERIOD_YEARS = 20
NO_ABSENCE = "Absence was never recorded, so any share would be 100%."
Shares = dict[str, float | None]


@dataclass(frozen=True)
class MaterialCounts:
    images_present: int
    images_settled: int
    regions: int
    # Model-made and judged by nobody. They are not among `regions`.
    unreviewed_regions: int
    fine_labels: dict[str, int]


@dataclass(frozen=True)
class MaterialsPerImage:
    # Only those in which every material is settled.
    images: int
    mean: float | None
    standard_deviation: float | None
    # How many images have no material, one, two and so on.
    histogram: list[int]


@dataclass(frozen=True)
class Century:
    first_year: int
    images: int
    images_settled: dict[str, int]
    presence: Shares
    p_values: Shares
    t_test_p_value: float | None


@dataclass(frozen=True)
class Statistics:
    images: int
    regions: int
    unreviewed_regions: int
    materials: dict[str, MaterialCounts]
    # By the period's first year.
    images_per_20_years: dict[int, int]
    images_in_no_period: int
    images_per_gallery: dict[str, int]
    presence: Shares
    # Why, for each material that is settled somewhere and yet has no share.
    no_share: dict[str, str]
    materials_per_image: MaterialsPerImage
    cooccurrence: dict[str, Shares]
    likelihood: dict[str, Shares]
    centuries: list[Century]

    def document(self, heatmaps: list[Heatmap]) -> dict[str, Any]:
        # `asdict` would copy each of their cells.
        matrices = {"cooccurrence": self.cooccurrence, "likelihood": self.likelihood}
        rest = asdict(replace(self, cooccurrence={}, likelihood={}))
        return rest | matrices | {"heatmaps": [heatmap.document() for heatmap in heatmaps]}


def gather_statistics(subset: Subset, *, most_paired: int | None = None) -> Statistics:
    """Call it inside `snapshot()`. With `most_paired`, the matrices hold only the commonest."""
    materials = list(subset.materials())
    names = [material.name for material in materials]
    images = list(subset.images().values_list("id", "gallery", "year_from", "year_to"))
    table = _presence_table(subset, [image[0] for image in images], materials)
    years = np.array([image[2:] for image in images], float).reshape(-1, 2)
    periods = period_starts(years, PERIOD_YEARS)
    counts = _material_counts(subset, materials, table)

    paired = sorted(np.argsort(-table.shares(), kind="stable")[:most_paired].tolist())
    paired_names, paired_table = [names[at] for at in paired], table.of_materials(paired)

    def matrix(values: NDArray[np.float64]) -> dict[str, Shares]:
        rows = zip(paired_names, values, strict=True)
        return {name: _named(paired_names, row) for name, row in rows}

    return Statistics(
        images=len(images),
        regions=sum(each.regions for each in counts.values()),
        unreviewed_regions=sum(each.unreviewed_regions for each in counts.values()),
        materials=counts,
        images_per_20_years=_count_periods(periods),
        images_in_no_period=int(np.isnan(periods).sum()),
        images_per_gallery=dict(Counter(image[1] for image in images if image[1]).most_common()),
        presence=_named(names, table.shares()),
        no_share={
            name: NO_ABSENCE for name, has in zip(names, table.has_share, strict=True) if not has
        },
        materials_per_image=_materials_per_image(table.materials_per_image()),
        cooccurrence=matrix(paired_table.cooccurrence()),
        likelihood=matrix(paired_table.likelihood()),
        centuries=_centuries(names, table, period_starts(years, 100)),
    )


def _presence_table(
    subset: Subset, sorted_image_ids: list[int], materials: list[Material]
) -> PresenceTable:
    ids = np.array([material.pk for material in materials], int)
    shape = len(sorted_image_ids), len(ids)
    has_share = np.isin(ids, _recorded_only_as_present(subset), invert=True)
    table = PresenceTable(np.zeros(shape, bool), np.zeros(shape, bool), has_share)
    # Each cell that is fetched costs more than the database's reading of its row.
    signed = Case(
        When(state=Presence.State.PRESENT, then="material"),
        default=-F("material"),
        output_field=IntegerField(),
    )
    by_id = np.argsort(ids)
    for block in number_blocks(subset.presences().order_by(), F("image"), signed):
        images, found = block.T
        columns = by_id[np.searchsorted(ids, abs(found), sorter=by_id)]
        cells = np.searchsorted(sorted_image_ids, images), columns
        table.settled[cells], table.present[cells] = True, found > 0
    return table


def _recorded_only_as_present(subset: Subset) -> list[int]:
    """In the whole project, whatever the filter. Not by votes: voters could have said no."""
    known = subset.presences_in(subset.project.images.all()).filter(material=OuterRef("pk"))
    is_stated = Exists(known.filter(votes={}).exclude(origin=Origin.WORKER))
    is_ever_denied = Exists(known.exclude(state=Presence.State.PRESENT))
    return list(subset.materials().filter(~is_ever_denied, is_stated).values_list("id", flat=True))


def _material_counts(
    subset: Subset, materials: list[Material], table: PresenceTable
) -> dict[str, MaterialCounts]:
    vouched, everything = Counter[int](), Counter[int]()
    labels: dict[int, Counter[str]] = {material.pk: Counter() for material in materials}
    names = dict(
        FineLabel.objects.filter(material__in=subset.materials()).values_list("id", "name")
    )
    groups = subset.chosen_regions.order_by().values_list("material", "fine_label")
    for material_id, label_id, total, passed, labelled in groups.annotate(
        total=Count("*"),
        passed=Count("id", filter=VOUCHED_FOR),
        labelled=Count("id", filter=VOUCHED_FOR & ~Q(fine_origin=Origin.MODEL)),
    ):
        vouched[material_id] += passed
        everything[material_id] += total
        if label_id and labelled:
            labels[material_id][names[label_id]] += labelled
    present, settled = table.present.sum(axis=0).tolist(), table.settled.sum(axis=0).tolist()
    return {
        material.name: MaterialCounts(
            images_present=present[column],
            images_settled=settled[column],
            regions=vouched[material.pk],
            unreviewed_regions=everything[material.pk] - vouched[material.pk],
            fine_labels=dict(sorted(labels[material.pk].items(), key=lambda it: (-it[1], it[0]))),
        )
        for column, material in enumerate(materials)
    }


def _count_periods(starts: NDArray[np.float64]) -> dict[int, int]:
    return dict(sorted(Counter(starts[~np.isnan(starts)].astype(int).tolist()).items()))


def _materials_per_image(counts: NDArray[np.int64]) -> MaterialsPerImage:
    mean = float(counts.mean()) if len(counts) else None
    deviation = float(counts.std(ddof=1)) if len(counts) > 1 else None
    return MaterialsPerImage(len(counts), mean, deviation, np.bincount(counts).tolist())


def _centuries(
    names: list[str], table: PresenceTable, starts: NDArray[np.float64]
) -> list[Century]:
    parts = {year: table.of_images(starts == year) for year in _count_periods(starts)}
    if not parts:
        return []
    tests = compare_centuries(list(parts.values()), table)
    return [
        Century(
            first_year=year,
            images=len(part.settled),
            images_settled=dict(zip(names, part.settled.sum(axis=0).tolist(), strict=True)),
            presence=_named(names, part.shares()),
            p_values=_named(names, p_values),
            t_test_p_value=_or_none(t_test),
        )
        for (year, part), p_values, t_test in zip(
            parts.items(), tests.by_material, tests.t_tests, strict=True
        )
    ]


def _named(names: list[str], values: NDArray[Any]) -> Shares:
    return dict(
        zip(names, np.where(np.isnan(values), np.array(None), values).tolist(), strict=True)
    )


def _or_none(value: float) -> float | None:
    return None if math.isnan(value) else value
