import re
import threading
from html import unescape

import numpy as np
import pytest
from bs4 import BeautifulSoup
from django.test import Client

from curation.review import grid_pages
from curation.search import asking
from datasets import changes
from datasets.labels import editing
from datasets.models import Image, Presence
from datasets.projects import lifecycle
from ml.service import querying
from ml.service.outlining import Outlining
from tests.support.commands import impasto
from tests.support.gold import region_gold
from tests.support.outlines import serving
from tests.support.pictures import extreme_points
from tests.support.searching import index_image, index_regions, know_the_words, look
from tests.support.site import eventually
from tests.support.study import add_region, know, make_project, make_region

LAST_PART = 13


@pytest.fixture
def project(db, monkeypatch):
    """0 is a lute; 1 has one in a corner; 2 and 3 are dogs; 4 is sky; 5 is not indexed."""
    know_the_words(monkeypatch)
    project = make_project("solo", images=6, materials=["wood", "sky"])
    images = list(project.images.order_by("id"))
    index_image(images[0], look(lute=1, wall=0.2))
    index_image(images[1], look(wall=1), {LAST_PART: look(lute=1)})
    index_image(images[2], look(dog=1, lute=0.2))
    index_image(images[3], look(dog=1, sky=0.3, lute=0.05))
    index_image(images[4], look(sky=1, lute=0.1))
    return project


def image(project, number):
    return project.images.get(source_name=f"{number}.jpg")


def numbers(reply):
    return [int(hit["source_name"][0]) for hit in reply["results"]]


def test_words_rank_the_images_and_say_where_and_what_is_missing(project, script_for):
    reply = script_for(project).get("search", words="lute")
    assert (numbers(reply), reply["missing"]) == ([0, 1, 2, 4, 3], 1)
    assert [hit["box_xyxy"] for hit in reply["results"][:2]] == [
        [0, 0, 800, 600],
        [480, 360, 800, 600],
    ]
    assert impasto("search", project.slug, "lute", "--limit", 2)["results"] == reply["results"][:2]
    assert not Presence.objects.exists()


def test_a_ranking_keeps_to_the_filters(project, script_for):
    wood = project.materials.get(name="wood")
    for number in (3, 1):
        know(image(project, number), wood, "present")
    reply = script_for(project).get("search", words="lute", material="wood")
    assert (numbers(reply), reply["missing"]) == ([1, 3], 0)
    assert numbers(impasto("search", project.slug, "lute", "--materials-none", "wood")) == [0, 2, 4]


def test_likeness_leaves_out_the_example_and_needs_no_model(project, script_for):
    assert numbers(script_for(project).get("search", like=image(project, 2).pk))[:2] == [3, 0]
    assert numbers(impasto("search", project.slug, "--like", "3.jpg"))[:2] == [2, 4]
    assert "no image named" in impasto("search", project.slug, "--like", "9.jpg")["error"]


def test_marks_move_what_is_like_them(project, script_for):
    script, dog, sky = script_for(project), image(project, 2).pk, image(project, 4).pk
    after_right = numbers(script.get("search", words="lute", right=[dog]))
    after_wrong = numbers(script.get("search", words="dog", wrong=[sky]))
    assert after_right.index(3) < after_right.index(4)
    assert after_wrong[:2] == [2, 3]
    assert 4 not in after_wrong


def test_new_moved_and_removed_things_are_followed(project, script_for):
    script = script_for(project)
    near, far = (add_region(image(project, number)) for number in (0, 1))
    index_regions({near: look(lute=1), far: look(lute=1, dog=1)})

    def regions():
        reply = script.get("search", words="lute", of="regions")
        return [hit["region"] for hit in reply["results"]], reply["missing"]

    assert regions() == ([near.pk, far.pk], 0)
    editing.move_points(near, extreme_points((5, 5, 50, 50)), curator=lifecycle.operator())
    assert regions() == ([far.pk], 1)
    index_regions({near: look(sky=1)})
    assert regions() == ([far.pk, near.pk], 0)

    index_image(image(project, 5), look(lute=1))
    assert numbers(script.get("search", words="lute"))[:2] == [5, 0]
    image(project, 5).delete()
    changes.pixels_changed.send(Image, image=image(project, 0))
    assert numbers(script.get("search", words="lute")) == [1, 2, 4, 3]


@pytest.mark.parametrize(
    ("typed", "address"),
    [
        ("lute, before 1700", "images?year_to=1699&words=lute"),
        # No image is known to show it yet, so only the pictures can say.
        ("sky", "images?words=sky"),
        ("wood, dog", "images?material=wood&words=dog"),
    ],
)
def test_one_box_takes_labels_years_and_words(project, owner, typed, address):
    know(image(project, 0), project.materials.get(name="wood"), "present")
    assert owner.get("/p/solo/statistics", {"q": typed}).url == f"/p/solo/{address}"


def test_the_page_keeps_the_catalogue_and_the_guesses_apart(project, owner):
    project.images.filter(source_name="4.jpg").update(title="The Lute Player")
    catalogue, _, guesses = owner.get("/p/solo/images?words=lute").text.partition(">guess<")
    assert re.findall(r"\d.jpg|The Lute Player", catalogue) == ["The Lute Player"]
    assert re.findall(r"<strong>(\d).jpg", guesses) == list("0123")
    assert "1 more is not indexed yet" in guesses
    assert "Remove images" not in catalogue


@pytest.mark.parametrize("page", ["images", "review/images"])
def test_with_no_model_the_box_searches_the_catalogue_and_says_why(
    project, owner, monkeypatch, page
):
    monkeypatch.undo()
    project.images.filter(source_name="4.jpg").update(title="The Lute Player")
    text = owner.get(f"/p/solo/{page}", {"q": "lute"}, follow=True).text
    assert "The model service is not running" in text
    assert re.findall(r"<strong>(\d.jpg|The Lute Player)", text) == ["The Lute Player"]


@pytest.mark.parametrize("asked_before", [0, querying.MOST_WAITING])
def test_a_page_that_outwaits_the_models_loading_loads_again_when_that_ends(
    project, owner, monkeypatch, settings, asked_before
):
    loaded = threading.Event()
    monkeypatch.undo()
    monkeypatch.setattr(
        querying.InThisProcess, "embed_words", lambda *_: loaded.wait(60) and look(lute=1).tolist()
    )
    with serving(Outlining()) as settings.IMPASTO_MODEL_SERVICE:
        with monkeypatch.context() as hurried:
            hurried.setattr(querying, "PATIENCE_SECONDS", 0)
            for _ in range(asked_before):
                assert owner.get("/api/projects/solo/search?words=dog").json()["is_passing"]
            page = BeautifulSoup(owner.get("/p/solo/images?words=lute").text, "html.parser")
        polled = page.find(string=re.compile("still loading")).parent["hx-get"]
        assert "HX-Refresh" not in owner.get(polled)

        loaded.set()
        eventually(lambda: "HX-Refresh" in owner.get(polled))
        assert 'class="guess"' in owner.get("/p/solo/images?words=lute").text


def test_the_grid_pages_through_a_ranking_without_loss(project, owner, monkeypatch):
    monkeypatch.setattr(grid_pages, "TILES_AT_A_TIME", 2)
    regions = [add_region(image(project, 0)) for _ in range(7)]
    index_regions({it: look(lute=1, dog=at // 2) for at, it in enumerate(reversed(regions))})
    shown, more = [], "?words=lute"
    while more:
        html = owner.get(f"/p/solo/review{more}", headers={"HX-Request": "true"}).text
        shown += map(int, re.findall(r'data-id="(\d+)"', html))
        more = (link := re.search(r'hx-get="(.*?)"', html)) and unescape(link[1])
    assert shown == [regions[at].pk for at in (5, 6, 3, 4, 1, 2, 0)]


def test_likely_mistakes_come_first_and_a_models_guesses_teach_nothing(project, owner, script_for):
    chance, first = np.random.default_rng(0), image(project, 0)
    looks = {}
    for material, concept in ("wood", "lute"), ("sky", "sky"):
        for _ in range(12):
            looks[add_region(first, material=material)] = look(**{concept: 1})
    mistaken = add_region(first, material="wood")
    guesses = [add_region(first, material="wood", origin="model") for _ in range(30)]
    looks |= dict.fromkeys([mistaken, *guesses], look(sky=1))
    index_regions(
        {it: vector + chance.normal(0, 0.01, len(vector)) for it, vector in looks.items()}
    )

    results = script_for(project).get("review/mistakes", limit=100)["results"]
    assert {hit["region"] for hit in results if hit["score"] > 0} == {
        it.pk for it in (mistaken, *guesses)
    }
    page = owner.get("/p/solo/review?order=likely_mistakes&origin=import").text
    assert re.search(r'data-id="(\d+)"', page)[1] == str(mistaken.pk)


def test_a_strangers_searches_are_bounded_and_name_no_fault(project, monkeypatch):
    project.is_published = True
    project.save()
    monkeypatch.setattr(asking, "STRANGERS_SEARCHES_PER_MINUTE", 2)
    monkeypatch.setattr("common.rates.WINDOW_SECONDS", 10**9)
    stranger, address = Client(), "/api/projects/solo/search"
    assert numbers(stranger.get(address, {"words": "dog"}).json())[:2] == [2, 3]
    unavailable = stranger.get(address, {"like": image(project, 5).pk}).json()
    assert unavailable == {"detail": "The model is not available.", "is_passing": False}
    assert "many searches" in stranger.get(address, {"words": "dog"}).json()["detail"]


def test_a_stranger_can_neither_find_nor_search_by_what_is_withheld(db, monkeypatch):
    know_the_words(monkeypatch)
    project = make_project("solo", images=2, presence={"page_size": 1})
    gold = make_region(project)
    region_gold("clicks", gold)
    rejected = add_region(gold.image, review="rejected")
    elsewhere = add_region(make_project("paper").images.get())
    index_regions(dict.fromkeys([gold, rejected, elsewhere], look(lute=1)))
    project.is_published = True
    project.save(update_fields=["is_published"])

    def search(**query):
        return Client().get("/api/projects/solo/search", {"of": "regions", **query}).json()

    assert search(words="lute") == {"results": [], "missing": 0}
    for region in (gold, rejected, elsewhere):
        assert "not in this project" in search(like_region=region.pk)["detail"]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("", "Give `words`"),
        ("words=lute&wrds=x", "no filter “wrds”"),
        ("words=lute&right=x", "“right” is not usable"),
        ("box=1,2,3,4", "needs `like`"),
        ("like={image}&box=1,2,3", "four numbers"),
        ("like={image}&box=nan,2,3,4", "four numbers"),
        ("like={image}&box=0,0,900,10", "not within the 800×600"),
        ("words=lute&column=colour=red", "no column “colour”"),
        ("words=lute&years=long ago", "not understood as years"),
    ],
)
def test_a_bad_search_is_refused_with_the_cause(project, owner, query, cause):
    reply = owner.get(f"/api/projects/solo/search?{query.format(image=image(project, 0).pk)}")
    assert (reply.status_code, cause in reply.json()["detail"]) == (400, True)
