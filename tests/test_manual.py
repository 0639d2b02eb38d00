"""The manual's links lead somewhere, and its command reference is complete."""

import re
from pathlib import Path

import pytest
from django.core.management import get_commands, load_command_class

from impasto.cli import overview

ROOT = Path(__file__).resolve().parent.parent
INDEX = ROOT / "docs/README.md"
MANUAL = sorted((ROOT / "docs").rglob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *MANUAL]
COMMANDS = re.findall(r"^  (\w+) ", overview(), re.MULTILINE)
SOURCE_SUFFIXES = {"", ".py", ".html", ".js", ".css", ".toml", ".yaml"}


def prose_of(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text("utf-8"), flags=re.MULTILINE | re.DOTALL)


def links_in(page):
    """Each relative link, as the file that it leads to and its anchor."""
    for address in re.findall(r"\]\(([^)\s]+)\)", prose_of(page)):
        if not re.match(r"[a-z]+:", address):
            path, _, anchor = address.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def anchors_in(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(target, anchor):
    return target.exists() and (not anchor or anchor in anchors_in(target))


def source_files():
    """Those at the top, in the packages, and in the templates, static files and scripts."""
    packages = [marker.parent for marker in ROOT.glob("*/__init__.py")]
    folders = [*packages, ROOT / "templates", ROOT / "static", ROOT / "scripts"]
    paths = [*ROOT.iterdir(), *(path for folder in folders for path in folder.rglob("*"))]
    return [path for path in paths if path.suffix in SOURCE_SUFFIXES and path.is_file()]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    assert [link for link in links_in(page) if not leads_somewhere(*link)] == []


def test_every_page_that_the_source_names_exists():
    named = [
        (source, path, anchor)
        for source in source_files()
        for path, anchor in re.findall(
            r"\b(docs/[\w/-]+\.md)(?:#([\w-]+))?", source.read_text("utf-8", errors="replace")
        )
    ]
    assert named
    assert [each for each in named if not leads_somewhere(ROOT / each[1], each[2])] == []


def test_the_index_lists_every_page():
    assert set(MANUAL) - {target for target, _ in links_in(INDEX)} == {INDEX}


@pytest.mark.parametrize("name", COMMANDS)
def test_the_reference_has_every_command_with_its_options(name):
    sections = prose_of(ROOT / "docs/reference/commands.md").split("\n### ")[1:]
    by_command = {
        word: text for text in sections for word in re.findall(r"\w+", text.split("\n")[0])
    }
    assert f"`impasto {name}" in by_command.get(name, "")

    parser = load_command_class(get_commands()[name], name).create_parser("impasto", name)
    options = set(re.findall(r"--[a-z-]+", parser.format_usage())) - {"--json"}
    described = by_command[name]
    if "as `export` does" in described:
        described += by_command["export"]
    assert options - set(re.findall(r"--[a-z-]+", described)) == set()
