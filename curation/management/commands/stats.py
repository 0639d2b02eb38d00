from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.pipeline import catch_up
from common.commands import BaseCommand, Outcome
from common.wording import count_of
from curation.filters.arguments import add_filter_arguments, filters_from
from curation.filters.selecting import select
from datasets.exporters.base import snapshot
from datasets.exporters.shared_folder import staged_folder
from datasets.exporters.tables import write_table
from datasets.projects.lifecycle import require_project
from datasets.statistics.heatmaps import heatmaps
from datasets.statistics.report import NO_ABSENCE, Statistics, gather_statistics
from datasets.statistics.tables import TABLES, heatmap_table, statistics_table


class Command(BaseCommand):
    help = "Print a dataset's statistics; --json and --out give them all."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="PROJECT")
        parser.add_argument("--out", metavar="DIR", type=Path, help="write a CSV file of each")
        add_filter_arguments(parser)

    def run(self, *, name: str, out: Path | None, **options: Any) -> Outcome:
        project = require_project(name)
        catch_up(project)
        with snapshot():
            subset = select(project, filters_from(project, options))
            statistics, maps = gather_statistics(subset), heatmaps(subset)
        if out:
            with staged_folder(out, project=project, layout="stats") as folder:
                for table in TABLES:
                    write_table(statistics_table(table, statistics), folder)
                write_table(heatmap_table(maps), folder)
        return Outcome(statistics.document(maps), summary(statistics))


def summary(statistics: Statistics) -> str:
    width = max(map(len, ["Material", *statistics.materials]))
    lines = [
        f"{count_of(statistics.images, 'image')} and {count_of(statistics.regions, 'region')}, "
        f"with {statistics.unreviewed_regions:,} more by a model and unreviewed.",
        f"{'Material':{width}}  {'Regions':>8}  {'Present':>8}  {'Settled':>8}  {'Share':>6}",
    ]
    for name, counts in statistics.materials.items():
        share = statistics.presence[name]
        figures = counts.regions, counts.images_present, counts.images_settled
        cells = [f"{name:{width}}", *(f"{figure:8,}" for figure in figures)]
        lines.append("  ".join([*cells, f"{'-':>6}" if share is None else f"{share:6.1%}"]))
    if statistics.no_share:
        lines.append(f"No share for {', '.join(statistics.no_share)}. {NO_ABSENCE}")
    return "\n".join(lines)
