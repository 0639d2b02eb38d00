"""Filters, as the explorer, the grid and the API share them."""

import re
from html import unescape

import pytest

from curation.filters.search import read_search, read_typed
from curation.review import grid_pages
from tests.support.study import (
    LARGE_BOX,
    change_study,
    label,
    make_project,
    mark,
    model_region,
    vote,
)


@pytest.mark.parametrize(
    ("search", "filters"),
    [
        ("velvet, 1600-1700", {"fine_label": "velvety", "year_from": 1600, "year_to": 1700}),
        ("Silk 17th century", {"fine_label": "silky/satiny", "year_from": 1600, "year_to": 1699}),
        (
            "1660s,GLASS, van  Gogh",
            {"material": "glass", "year_from": 1660, "year_to": 1669, "text": "van Gogh"},
        ),
        ("A lady in lace", {"text": "A lady in lace"}),
        ("1975.1.12", {"text": "1975.1.12"}),
        (" , ", {}),
        ("lute before 1700", {"text": "lute", "year_to": 1699}),
        ("after the 1650s", {"year_from": 1660}),
        ("since 1650, glass", {"year_from": 1650, "material": "glass"}),
        ("early 17th-century dog", {"year_from": 1600, "year_to": 1633, "text": "dog"}),
        ("Seventeenth century", {"year_from": 1600, "year_to": 1699}),
        ("1600s", {"year_from": 1600, "year_to": 1699}),
        ("between 1650 and 1675", {"year_from": 1650, "year_to": 1675}),
        ("c. 1660-65", {"year_from": 1660, "year_to": 1665}),
        ("after 1600, before 1700", {"year_from": 1601, "year_to": 1699}),
        ("16th-17th century", {"year_from": 1500, "year_to": 1699}),
        ("1650s-1660s", {"year_from": 1650, "year_to": 1669}),
        ("dogs in the 17th century", {"year_from": 1600, "year_to": 1699, "text": "dogs"}),
        ("before breakfast", {"text": "before breakfast"}),
    ],
)
def test_a_search_is_read_as_labels_years_and_words(db, search, filters):
    assert read_search(make_project("paper", materials=["fabric", "glass"]), search) == filters


def test_each_filter_chooses_its_images_and_regions(gallery, script_for):
    script = script_for(gallery)
    cases = [
        ({}, "queen collar empty unasked", "velvety gem lace"),
        ({"material": "Gem"}, "queen", "gem"),
        ({"material": "gem", "unreviewed": "true"}, "queen unasked", "gem gem"),
        ({"fine_label": "lace"}, "collar", "lace"),
        ({"artist": "brun elisabeth"}, "queen", "velvety gem"),
        ({"title": "уТРО"}, "collar", "lace"),
        ({"title": ".*"}, "", ""),
        ({"title": "\\[(%_"}, "", ""),
        ({"gallery": "north"}, "collar", "lace"),
        ({"text": "queen south"}, "queen", "velvety gem"),
        ({"year_from": 1655, "year_to": 1700}, "queen", "velvety gem"),
        ({"year_from": 1656}, "collar", "lace"),
        ({"split": "test", "material": ""}, "empty", ""),
        ({"search": "lace, 1600-1700"}, "", ""),
        ({"materials_all": ["fabric", "GEM"]}, "queen", "velvety gem"),
        ({"materials_any": ["gem", "fabric"]}, "queen collar", "velvety gem lace"),
        ({"materials_none": ["gem"]}, "collar empty unasked", "lace"),
        ({"absent": ["gem"]}, "collar empty", "lace"),
        ({"absent": ["gem", "fabric"]}, "empty", ""),
        ({"origin": "model", "unreviewed": "true"}, "unasked", "gem"),
        ({"review": "accepted"}, "", ""),
        ({"min_size": 6}, "queen collar", "velvety lace"),
        ({"max_size": 2}, "queen", "gem"),
        ({"min_pixels": 101}, "", ""),
        ({"column": ["Medium=OIL"]}, "unasked", ""),
        ({"column": ["gallery=south", "title=queen"]}, "queen", "velvety gem"),
        ({"years": "18th century"}, "collar", "lace"),
        ({"years": "before 1700"}, "queen", "velvety gem"),
    ]
    for filters, images, regions in cases:
        names = [row["source_name"][:-4] for row in script.get("images", **filters)["results"]]
        labels = [
            row["fine_label"] or row["material"]
            for row in script.get("regions", **filters)["results"]
        ]
        assert (sorted(names), labels) == (sorted(images.split()), regions.split()), filters


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("material=cheese", "fabric, gem"),
        ("year_from=soon", "year_from"),
        ("year_from=1700&year_to=1600", "Swap them"),
        ("covering=5", "Choose the material"),
        ("title=%00", "title"),
    ],
)
def test_a_bad_filter_is_named_and_never_ignored_silently(gallery, owner, query, cause):
    refused = owner.get(f"/api/projects/gallery/images?{query}")
    assert (refused.status_code, cause in refused.json()["detail"]) == (400, True)
    assert cause in owner.get(f"/p/gallery/statistics?{query}", follow=True).text


@pytest.mark.parametrize("query", ["material=cheese", "absent=cheese", "covering=5"])
def test_a_refusal_uses_the_studys_own_word(gallery, owner, query):
    change_study(gallery, noun="instrument")
    detail = owner.get(f"/api/projects/gallery/images?{query}").json()["detail"]
    assert ("instrument" in detail, "material" in detail) == (True, False)


def test_a_script_is_told_when_its_search_and_its_filters_clash(gallery, owner):
    query = "material=gem&search=fabric"
    assert (
        "also sets “material”"
        in owner.get(f"/api/projects/gallery/images?{query}").json()["detail"]
    )
    assert owner.get(f"/p/gallery/images?{query}")["Location"].endswith("?material=fabric")
    assert owner.get("/api/projects/gallery/images?cursor=cD1hYmM=").status_code == 404


def test_a_search_leads_to_an_address_worth_sharing(gallery, owner):
    reply = owner.get("/p/gallery/review?search=velvet&artist=&origin=import&order=least_agreed")
    assert (
        reply["Location"] == "/p/gallery/review?origin=import&fine_label=velvety&order=least_agreed"
    )


def test_the_api_pages_through_everything_once(gallery, script_for):
    script, seen = script_for(gallery), []
    page = script.get("images", page_size=3)
    while seen.extend(row["id"] for row in page["results"]) or page["next"]:
        page = script.client.get(page["next"]).json()
    assert (page["count"], seen) == (4, sorted(gallery.images.values_list("id", flat=True)))


@pytest.fixture
def voted(db):
    """Two workers draw one box, and one of them another. Its label gets four votes of five."""
    project = make_project("paper", clicks={"workers": 2})
    vote(project, "yyyy")
    return project, mark(project, LARGE_BOX), mark(project, LARGE_BOX, (500, 400, 510, 410))


def test_the_grids_filters(voted, script_for):
    project, first, second = voted
    label(project, "natural wood", "processed wood", *["natural wood"] * 3)
    large, small = project.regions.order_by("id").values_list("id", flat=True)
    image = project.images.get()
    sure = model_region(image, score=0.9, model_version="detector v2", review="accepted").pk
    unsure, failed = model_region(image, score=0.5).pk, model_region(image, audit="failed").pk
    rejected = model_region(image, review="rejected").pk
    voter = project.workers.last()

    cases = [
        ({}, [large, small, sure, unsure, failed]),
        ({"origin": "worker"}, [large, small]),
        ({"worker": first.pseudonym}, [large]),
        ({"worker": second.pseudonym}, [large, small]),
        ({"worker": voter.pseudonym}, [large]),
        ({"model_version": "detector v2"}, [sure]),
        ({"min_score": 0.9}, [sure]),
        ({"max_score": 0.5}, [unsure]),
        ({"max_agreement": 0.8}, [large, small]),
        ({"max_agreement": 0.5}, [small]),
        ({"review": "accepted"}, [sure]),
        ({"review": "rejected"}, [rejected]),
        ({"review": "left_out"}, [failed]),
        ({"fine_label": "natural wood", "review": "unreviewed"}, [large]),
    ]
    script = script_for(project)
    for filters, expected in cases:
        assert script.ids("review", **filters) == expected, filters


@pytest.mark.parametrize(
    ("order", "expected"),
    [
        ("newest", [4, 3, 2, 1, 0]),
        ("lowest_score", [4, 2, 0, 3, 1]),
        ("highest_score", [3, 2, 0, 4, 1]),
    ],
)
def test_reviewing_as_one_scrolls_skips_no_region(solo, owner, monkeypatch, order, expected):
    monkeypatch.setattr(grid_pages, "TILES_AT_A_TIME", 2)
    ids = [model_region(solo.images.get(), score=score).pk for score in (0.7, None, 0.7, 0.9, 1e-5)]
    more, seen = f"?review=unreviewed&order={order}", []
    while more:
        html = owner.get(f"/p/solo/review{more}").text
        seen += map(int, re.findall(r'data-id="(\d+)"', html))
        solo.regions.filter(pk__in=seen).update(review="accepted")
        more = (link := re.search(r'hx-get="(\?.*?)"', html)) and unescape(link[1])
    assert seen == [ids[at] for at in expected]


@pytest.mark.parametrize("page", ["review", "regions", "images", "statistics", "heatmaps"])
def test_a_page_of_many_takes_no_more_statements_than_a_fixed_few(
    db, owner, page, django_assert_max_num_queries
):
    project = make_project("solo", images=30)
    for image in project.images.all():
        model_region(image, review="accepted")
    with django_assert_max_num_queries(23):
        assert owner.get(f"/p/solo/{page}").status_code == 200


@pytest.mark.parametrize("name", ["2020", "Größe", 'a "b".c', "x') OR 1=1 --"])
def test_a_column_is_found_whatever_its_name(gallery, script_for, name):
    gallery.images.filter(source_name="empty.png").update(extra={name: "Très grand"})
    [found] = script_for(gallery).get("images", column=f"{name}=tres")["results"]
    assert found["source_name"] == "empty.png"


@pytest.mark.parametrize(
    ("page", "blamed"),
    [
        ("images?material=gem&gallery=north&split=val", ["gem"]),
        ("images?title=nobody&artist=nobody&split=train", ["title: nobody", "artist: nobody"]),
        ("review?origin=worker&material=gem", ["box by worker"]),
    ],
)
def test_an_empty_result_says_which_term_emptied_it(gallery, owner, page, blamed):
    notice = owner.get(f"/p/gallery/{page}").text.partition("matches, because of")[2]
    assert re.findall(r'Remove the filter (.*?)"', notice) == blamed


def test_a_heading_that_two_tables_spelt_differently_is_one_column(gallery, script_for):
    gallery.images.filter(source_name="empty.png").update(extra={"Medium": "Oil on oak"})
    assert len(script_for(gallery).ids("images", column="medium=oil")) == 2


def test_the_box_takes_only_a_labels_own_word_for_that_label(db):
    project = make_project("paper", materials=["fabric", "gem"])
    found = {word: read_typed(project, word, lambda label: True) for word in ("velvet", "pear")}
    assert found == {"velvet": {"fine_label": "velvety"}, "pear": {"text": "pear"}}


def test_what_could_select_everything_by_mistake_is_refused(gallery, owner, script_for):
    script_for(gallery).post("subsets", 400, name="All", filters={"materials_any": []})
    assert (
        "only puts things in order" in owner.get("/p/gallery/exports?words=lute", follow=True).text
    )
