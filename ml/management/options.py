"""The options of commands that follow from the kinds of model."""

from argparse import ArgumentParser

from ml.kinds import MODEL_KINDS, kinds_offering


def add_project_and_kind(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="PROJECT")
    parser.add_argument("kind", metavar="MODEL", choices=MODEL_KINDS, help=", ".join(MODEL_KINDS))


def add_project_and_model(parser: ArgumentParser, action: str) -> None:
    """Any model that offers the action."""
    kinds = list(kinds_offering(action))
    parser.add_argument("name", metavar="PROJECT")
    parser.add_argument("--model", choices=kinds, default=kinds[0], help="default: %(default)s")


def kinds_with(attribute: str) -> str:
    return " or ".join(kind.name for kind in MODEL_KINDS.values() if getattr(kind, attribute))
