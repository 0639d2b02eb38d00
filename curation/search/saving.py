"""What goes into a saved subset, and how much each holds."""

from collections.abc import Collection
from typing import Any

from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from curation.filters.explorer import Filters
from curation.filters.selecting import select
from datasets.models import Project, SavedSubset

MOST_IDS = 10_000


def chosen(
    project: Project, of: str, filters: Filters, ids: Collection[int] | None
) -> QuerySet[Any]:
    """Those with these ids, or else all that the filters select."""
    if ids is not None:
        return (project.regions if of == "regions" else project.images).filter(pk__in=ids)
    subset = select(project, filters)
    return subset.regions() if of == "regions" else subset.images()


def with_counts(project: Project) -> QuerySet[SavedSubset]:
    def count_in(through: Any) -> Coalesce:
        rows = through.objects.filter(savedsubset=OuterRef("pk")).values("savedsubset")
        return Coalesce(Subquery(rows.annotate(count=Count("id")).values("count")), 0)

    return project.saved_subsets.order_by("name").annotate(
        image_count=count_in(SavedSubset.images.through),
        region_count=count_in(SavedSubset.regions.through),
    )
