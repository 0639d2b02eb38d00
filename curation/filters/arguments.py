"""The explorer's filters as options of a command."""

from argparse import ArgumentParser
from typing import Any

from rest_framework.fields import BooleanField, ListField

from curation.filters.explorer import ExplorerFilters, Filters, read_filters
from datasets.models import Project

ACTIONS = {BooleanField: "store_true", ListField: "append"}


def add_filter_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("filters")
    for name, field in ExplorerFilters().fields.items():
        action = ACTIONS.get(type(field), "store")
        group.add_argument(f"--{name.replace('_', '-')}", action=action, help=str(field.help_text))


def filters_from(project: Project, options: dict[str, Any]) -> Filters:
    return read_filters(
        project, {name: value for name, value in options.items() if value is not None}
    )
