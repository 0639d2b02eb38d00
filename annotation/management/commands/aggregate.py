import csv
import io
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.vote_files.arguments import add_reading_arguments, reading_from
from annotation.vote_files.reading import VOTE_ROLES, read_votes
from annotation.vote_files.trials import METHODS, aggregate_votes
from common.commands import BaseCommand, Outcome
from common.wording import count_of


class Command(BaseCommand):
    help = "Settle a CSV file of item, worker, label votes, and print the labels as CSV."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("path", metavar="VOTES.csv", type=Path)
        parser.add_argument(
            "--method", choices=METHODS, default="majority", help="default: majority"
        )
        add_reading_arguments(parser, *VOTE_ROLES)

    def run(self, *, path: Path, method: str, **options: Any) -> Outcome:
        file = read_votes(path, reading_from(options))
        result = aggregate_votes(file, method=method)

        notes = [
            f"Settled {count_of(len(result.labels), 'item')} "
            f"from {count_of(file.vote_count, 'vote')}.",
            *file.notes,
        ]
        if ties := len(result.tied_items):
            notes.append(f"{count_of(ties, 'tie')} went to the label that sorts first.")
        # Standard output holds the table alone, so that it can be saved.
        self.stderr.write(" ".join(notes), style_func=str)

        table = io.StringIO()
        writer = csv.writer(table, lineterminator="\n")
        writer.writerow(["item", "label", "confidence"])
        for item, label in result.labels.items():
            writer.writerow([item, label, result.confidences[item]])
        data = {
            "method": method,
            "labels": result.labels,
            "confidences": result.confidences,
            "tied_items": result.tied_items,
            "votes": file.vote_count,
            "columns": file.columns.read,
            "repeated_rows": file.repeated_rows,
            "unlabelled_rows": file.unlabelled.total(),
        }
        return Outcome(data, table.getvalue())
