"""Cases small enough to work out on paper."""

from math import comb, sqrt

import numpy as np
import pytest
from django.core.management import call_command
from hypothesis import given
from hypothesis import strategies as st

from curation.filters.selecting import select
from datasets.projects import lifecycle
from datasets.statistics.heatmaps import CELLS, covers, heatmaps
from datasets.statistics.periods import holm
from datasets.statistics.report import NO_ABSENCE, gather_statistics
from datasets.statistics.tables import TABLES, statistics_table
from datasets.subsets import Subset
from tests.support.study import add_region, make_project, model_region, vote

MATERIALS = ("wood", "gem", "sky")
STATES = {"P": "present", "D": "doubtful", "A": "absent"}


def project_with(rows, years=()):
    """A row for each image and a letter for each material; "?" is unknown."""
    project = make_project("solo", images=len(rows), materials=MATERIALS)
    images = list(project.images.order_by("id"))
    for image, row in zip(images, rows, strict=True):
        for material, letter in zip(project.materials.all(), row, strict=True):
            if letter in STATES:
                image.presences.create(material=material, state=STATES[letter], origin="import")
    for image, (year_from, year_to) in zip(images, years, strict=False):
        project.images.filter(pk=image.pk).update(year_from=year_from, year_to=year_to)
    return project


def statistics_of(project):
    return gather_statistics(Subset.whole(project))


@pytest.fixture
def six(db):
    return project_with(["PPA", "PAA", "PDP", "P?A", "APA", "???"])


def test_a_share_is_of_the_images_where_that_material_is_settled(six):
    assert statistics_of(six).presence == {"wood": 4 / 5, "gem": 2 / 4, "sky": 1 / 5}


def test_a_pair_counts_only_where_both_are_settled(six):
    found = statistics_of(six)
    # Images 1, 2, 3 and 5 have wood or gem; only the first has both. The fourth does not count.
    assert found.cooccurrence["wood"]["gem"] == found.cooccurrence["gem"]["wood"] == 1 / 4
    assert found.cooccurrence["wood"] == {"wood": 1, "gem": 1 / 4, "sky": 1 / 4}
    assert found.likelihood["wood"] == {"wood": 1, "gem": 1 / 3, "sky": 1 / 4}
    assert found.likelihood["gem"] == {"wood": 1 / 2, "gem": 1, "sky": 0}
    assert found.likelihood["sky"]["wood"] == 1


def test_materials_per_image_needs_every_material_settled(six):
    found = statistics_of(six).materials_per_image
    assert (found.images, found.mean, found.histogram) == (4, 1.5, [0, 2, 2])
    assert found.standard_deviation == pytest.approx(sqrt(1 / 3))


def test_a_material_whose_absence_was_never_recorded_has_no_share_in_any_figure(db):
    project = project_with(["PPP", "PAA", "?PA", "P?P"], [(1650, 1650)] * 2 + [(1750, 1750)] * 2)
    found = statistics_of(project)
    assert found.presence == {"wood": None, "gem": 2 / 3, "sky": 2 / 4}
    assert (found.materials["wood"].images_present, list(found.no_share)) == (3, ["wood"])
    assert found.cooccurrence["gem"] == {"wood": None, "gem": 1, "sky": 1 / 2}
    assert set(found.cooccurrence["wood"].values()) == {None}
    assert found.likelihood["gem"]["wood"] is None
    assert found.likelihood["wood"] == {"wood": None, "gem": 1 / 2, "sky": 2 / 3}
    assert (found.materials_per_image.images, found.materials_per_image.mean) == (0, None)
    assert {(c.presence["wood"], c.p_values["wood"]) for c in found.centuries} == {(None, None)}


def test_the_reason_for_no_share_is_given_wherever_shares_are(db, client, capsys):
    project_with(["PP?", "P?P"])
    client.force_login(lifecycle.operator())
    call_command("stats", "solo")
    paths = ["p/solo/statistics", "p/solo/statistics/presence-shares.csv"]
    texts = [client.get(f"/{path}").text for path in [*paths, "api/projects/solo/statistics"]]
    assert all(NO_ABSENCE in text for text in [*texts, capsys.readouterr().out])


def test_a_share_of_all_is_given_where_absence_could_have_been_recorded(db):
    voted_on = make_project("solo", name="voted")
    vote(voted_on, "y")
    assert statistics_of(voted_on).presence == {"wood": 1}
    with_wood = select(project_with(["P??", "A??"]), {"material": "wood"})
    assert gather_statistics(with_wood).presence["wood"] == 1


@pytest.mark.parametrize("rows", [[], ["???"], ["AAA"]])
def test_a_share_of_nothing_is_no_number(db, rows):
    found = statistics_of(project_with(rows, [(1500, 1500)]))
    assert found.likelihood["wood"]["gem"] is found.cooccurrence["wood"]["gem"] is None
    assert found.presence["wood"] == (0 if rows == ["AAA"] else None)
    for name in TABLES:
        table = statistics_table(name, found)
        assert all(len(row) == len(table.columns) for row in table.rows)


def test_an_image_goes_in_the_period_of_its_middle_year_unless_its_date_is_too_loose(db):
    years = [(1600, 1600), (1619, 1619), (1615, 1627), (1700, 1799), (-5, -5), (1500, 1800)]
    project = project_with(["???"] * 7, years)
    project.images.filter(year_from__gt=1600).update(gallery="North")
    found = statistics_of(project)
    assert (found.images_per_20_years, found.images_in_no_period) == ({-20: 1, 1600: 2, 1620: 1}, 3)
    assert [(c.first_year, c.images) for c in found.centuries] == [(-100, 1), (1600, 3), (1700, 1)]
    assert found.images_per_gallery == {"North": 3}


def test_a_century_is_tested_against_the_whole(db):
    project = project_with(["PA?"] * 6 + ["AA?"] * 6, [(1650, 1650)] * 6 + [(1750, 1750)] * 6)
    first, second = statistics_of(project).centuries
    assert (first.presence, second.presence["wood"]) == ({"wood": 1, "gem": 0, "sky": None}, 0)
    # One draw in C(12, 6) takes all the wood; two tails; the least of four tests.
    assert first.p_values == {"wood": pytest.approx(4 * 2 / comb(12, 6)), "gem": 1, "sky": None}
    # Differences of 0.5 and 0 give t = 1, and with one degree of freedom half lies beyond.
    assert first.t_test_p_value == pytest.approx(0.5)


def test_holms_correction():
    adjusted = holm(np.array([[0.01, np.nan], [0.04, 0.03]]))
    assert np.allclose(adjusted, [[0.03, np.nan], [0.06, 0.06]], equal_nan=True)


def test_regions_are_counted_apart_from_a_models_unreviewed_ones(six):
    image, natural = six.images.first(), six.materials.first().fine_labels.get(name="natural wood")
    add_region(image, fine_label=natural)
    add_region(image, fine_label=natural, review="rejected")
    add_region(image)
    model_region(image)
    model_region(image, audit="verified")
    wood = statistics_of(six).materials["wood"]
    assert (wood.regions, wood.unreviewed_regions, wood.fine_labels) == (3, 1, {"natural wood": 1})


def test_a_heatmap_is_the_share_of_boxes_over_each_place(six):
    wide, tall = six.images.all()[:2]
    six.images.filter(pk=tall.pk).update(width=64, height=6400)
    add_region(wide, (0, 0, 800, 300), fine_label=six.materials.first().fine_labels.first())
    add_region(tall, (0, 0, 33, 6400))
    model_region(wide, (400, 300, 800, 600))

    wood, labelled = heatmaps(Subset.whole(six))
    expected = np.zeros((32, 32))
    expected[:16] += 0.5
    expected[:, :16] += 0.5
    # The second box covers half of the next column.
    expected[:, 16] += 0.25
    assert np.allclose(wood.human.shares, expected)
    assert np.allclose(wood.model.shares, np.kron([[0, 0], [0, 1]], np.ones((16, 16))))
    assert {source: layer.boxes for source, layer in labelled.layers.items()} == {"human": 1}


spans = st.tuples(st.floats(0, 1), st.floats(0, 1)).map(sorted)


@given(st.lists(st.tuples(spans, spans), min_size=1, max_size=4))
def test_a_cell_holds_the_part_of_it_that_each_box_covers(boxes):
    def overlaps(start, end):
        return [max(0, min(end * CELLS, n + 1) - max(start * CELLS, n)) for n in range(CELLS)]

    corners = np.array([(x0, y0, x1, y1) for (x0, x1), (y0, y1) in boxes])
    [cover] = covers(corners, np.zeros(len(boxes), int))
    expected = sum(np.outer(overlaps(*ys), overlaps(*xs)) for xs, ys in boxes)
    assert np.allclose(cover, expected)
    assert cover.min() >= 0
