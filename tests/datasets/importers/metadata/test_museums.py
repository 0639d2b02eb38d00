import json
import re
from itertools import product

import pytest

from common.errors import Refusal
from curation.imports.foreground import prepare
from curation.imports.reports import describe_report
from datasets.importers.metadata.museums import SEARCHABLE, chicago, cleveland, met
from tests.stand_ins import museums
from tests.stand_ins.web import Reply, block_after
from tests.support.importing import ingest, metadata_of
from tests.support.pictures import save_picture

FIELDS = ("title", "artist", "date_text", "year_from", "year_to", "gallery", "accession_number")
MET = "The Metropolitan Museum of Art"


@pytest.fixture
def galleries(db, web, settings, monkeypatch):
    museums.open_museums(web, 20)
    for name, url in museums.environment(web).items():
        setattr(settings, name, url)
    for module in (met, chicago, cleveland):
        monkeypatch.setattr(module, "PAGE_SIZE", 7)
    return web


@pytest.mark.parametrize("name", SEARCHABLE)
class TestEverySearch:
    def test_pages_through_the_free_paintings_and_keeps_their_metadata(self, galleries, name):
        project, report = ingest("all", f"{name}:")
        wanted = [f"Work {n}" for n in range(1, 21) if museums.is_wanted(n)]
        assert list(project.images.order_by("id").values_list("title", flat=True)) == wanted
        assert sum(not re.search("/pictures/|/objects/", path) for path in galleries.asked) == 3

        image = project.images.get(title="Work 7")
        expected = ("Work 7", "Anonymous", "ca. 1650", 1645, 1655, SEARCHABLE[name].title, "1900.7")
        assert tuple(getattr(image, field) for field in FIELDS) == expected
        assert (image.licence, image.date_is_approximate, image.source_url[-2:]) == (
            "CC0 1.0",
            True,
            "/7",
        )
        assert ("Oil on canvas" in image.extra.values(), report.refused) == (True, [])

    def test_stops_at_its_limit_and_downloads_nothing_twice(self, galleries, name):
        assert ingest("some", f"{name}:", limit=3)[1].added == 3
        assert sum(not re.search("/pictures/|/objects/", path) for path in galleries.asked) == 1
        report = ingest("some", f"{name}:", limit=5)[1]
        fetched = [
            path for path in galleries.asked if re.search(r"/pictures/|/objects/[1-9]", path)
        ]
        assert (report.added, report.unchanged, len(fetched)) == (2, 3, len(set(fetched)))

    def test_passes_on_the_words(self, galleries, name):
        assert ingest("one", f"{name}:Work 4")[0].images.get().title == "Work 4"
        with pytest.raises(Refusal, match="finds no public-domain painting"):
            ingest("none", f"{name}:Work 3")

    def test_an_api_that_has_changed_is_named(self, galleries, name):
        galleries.pages = dict.fromkeys(galleries.pages, b'{"hello": 1}')
        with pytest.raises(Refusal, match="in a form that Impasto does not know"):
            ingest("none", f"{name}:")


def test_a_museum_that_stops_answering_midway_leaves_what_it_gave(galleries):
    galleries.pages["/met/v1/objects/4"] = Reply(status=403)
    report = ingest("some", "met:")[1]
    assert (report.added, "403" in report.refused[0]["reason"]) == (2, True)


@pytest.mark.parametrize("requests", [0, 5])
def test_the_mets_block_is_waited_out(galleries, requests):
    block_after(galleries, requests, seconds=0.3)
    report = ingest("some", "met:", limit=6)[1]
    assert (report.added, report.refused) == (6, [])


def test_chicago_is_not_asked_past_its_limit_and_says_what_is_left(galleries, monkeypatch):
    monkeypatch.setattr(chicago, "PAGE_SIZE", 100)
    museums.open_museums(galleries, 1050)
    with prepare("all", "chicago:", limit=2000) as ready:
        assert ready.preview.images == sum(map(museums.is_wanted, range(1, 1001)))
        assert "only 1,000 of the 1,050" in ready.preview.refused[0]["reason"]
    assert len(galleries.asked) == 10


def test_chicagos_refusal_of_its_images_ends_the_import_early(galleries):
    museums.open_museums(galleries, 200)
    for n, width in product(range(200), chicago.IMAGE_WIDTHS):
        path = f"/pictures/chicago/image-{n}/full/{width},/0/default.jpg"
        galleries.pages[path] = Reply(status=403)
    project, report = ingest("none", "chicago:")
    assert len({path.split("/")[3] for path in galleries.asked if "pictures" in path}) < 30
    assert (
        "more: 127.0.0.1 answered 403 for each" in describe_report(project, report).split("\n")[1]
    )


def test_the_mets_csv_file_asks_the_api_for_each_paintings_image(galleries, tmp_path):
    header = "Object Number,Is Public Domain,Object ID,Object Name,Artist Display Name"
    (tmp_path / "met.csv").write_text(f"{header}\nA.1,True,1,Painting,X|Y\nA.2,True,2,Coin,\n")
    project, report = ingest("met", tmp_path / "met.csv")
    assert metadata_of(project, "artist") == {"met/A.1.jpg": ("X; Y",)}
    assert galleries.asked == ["/met/v1/objects/1", "/pictures/met/1.jpg"]
    assert list(report.lists.values()) == [["A.2"]]


def manifest_2(web, name, canvases, **more):
    def canvas(label):
        service = {"@id": f"{web.url}/pictures/{name}{label}"}
        resource = {"@id": f"{web.url}/pictures/small-{name}{label}", "service": service}
        return {"label": label, "images": [{"resource": resource}]}

    sequence = {"canvases": list(map(canvas, canvases))}
    return {
        "@id": f"{web.url}/{name}",
        "@type": "sc:Manifest",
        "label": name,
        "sequences": [sequence],
        **more,
    }


def test_a_iiif_collection_of_both_versions_with_a_cycle_and_a_dead_link(db, web):
    artist = [
        {
            "label": "Artist",
            "value": [
                {"@language": "nl", "@value": "Onbekend"},
                {"@language": "en", "@value": "<b>Unknown</b>"},
            ],
        }
    ]
    choice = {"type": "Choice", "items": [{"id": f"{web.url}/pictures/c", "type": "Image"}]}
    film = {"id": f"{web.url}/film", "type": "Video"}
    web.pages = {
        "/top": {
            "id": f"{web.url}/top",
            "type": "Collection",
            "items": [{"id": f"{web.url}/{name}"} for name in ("old", "gone", "new", "top")],
        },
        "/old": {"@type": "sc:Collection", "first": f"{web.url}/page"},
        "/page": {
            "@type": "sc:Collection",
            "manifests": [{"@id": f"{web.url}/{n}"} for n in ("Panel", "Album")],
        },
        "/Panel": manifest_2(
            web, "Panel", ["front", "back"], metadata=artist, license="http://licence"
        ),
        "/Album": manifest_2(web, "Album", ["Dawn", "Dusk"]),
        "/new": {
            "type": "Manifest",
            "label": {"fr": ["Matin"], "en": ["Morning"]},
            "items": [{"items": [{"items": [{"body": body}]}]} for body in (choice, film)],
        },
        "/pictures/Panelback/full/full/0/default.jpg": Reply(status=403),
    }
    project, report = ingest("iiif", f"{web.url}/top")

    assert list(project.images.order_by("id").values_list("title", "artist", "licence")) == [
        ("Panel, front", "Unknown", "http://licence"),
        ("Panel, back", "Unknown", "http://licence"),
        ("Dawn", "", ""),
        ("Dusk", "", ""),
        ("Morning", "", ""),
    ]
    assert [path for path in web.asked if "small" in path] == ["/pictures/small-Panelback"]
    assert [refusal["name"].removeprefix(web.url) for refusal in report.refused] == [
        "/gone",
        "/new#2",
    ]


@pytest.mark.parametrize("rubbish", [None, 7, "text", [], [None, 3], {"id": 5}])
def test_rubbish_anywhere_in_a_manifest_is_no_crash(db, web, tmp_path, rubbish):
    keys = ("label", "metadata", "license", "provider", "rendering", "requiredStatement", "@id")
    (tmp_path / "m.json").write_text(
        json.dumps(manifest_2(web, "m", ["a"]) | dict.fromkeys(keys, rubbish))
    )
    assert ingest("iiif", tmp_path / "m.json")[1].added == 1


# By file: how many paintings it offers, and one of them.
AS_SOURCES = {
    "met/api": (
        8,
        "Wheat Field with Cypresses",
        "Vincent van Gogh",
        "1889",
        1889,
        1889,
        MET,
        "1993.132",
    ),
    "met/MetObjects_semicolon.csv": (
        13,
        "Plaque Portrait of Benjamin Franklin",
        "Louis Benjamin Huber Defeuille",
        "1800–1883",
        1800,
        1883,
        MET,
        "83.2.221",
    ),
    "chicago/9.json": (
        1,
        "Interior of St. Mark's, Venice",
        "David Dalhoff Neal",
        "1869",
        1869,
        1869,
        "The Art Institute of Chicago",
        "1887.232",
    ),
    "cleveland/artworks_api.json": (
        40,
        "View of Schroon Mountain, Essex County, New York, After a Storm",
        "Thomas Cole",
        "1838",
        1838,
        1838,
        "The Cleveland Museum of Art",
        "1335.1917",
    ),
    "rijksmuseum/collection_search.json": (
        5,
        "De Nachtwacht",
        "Rembrandt van Rijn",
        "1642",
        1642,
        1642,
        "Rijksmuseum",
        "SK-C-5",
    ),
    "iiif/v2_chicago.json": (
        2,
        "A Sunday on La Grande Jatte — 1884",
        "Georges Seurat",
        "1884/86",
        1884,
        1886,
        "Art Institute of Chicago",
        "1926.224",
    ),
    "iiif/v3_getty_converted.json": (
        1,
        "La Surprise",
        "Jean-Antoine Watteau",
        "1718–1719",
        1718,
        1719,
        "The J. Paul Getty Museum",
        "2017.72",
    ),
    "iiif/v3_cookbook_whistler.json": (
        1,
        "Whistler's Mother",
        "Whistler, James Abbott McNeill",
        "",
        None,
        None,
        "Musée d'Orsay, Paris, France",
        "",
    ),
}


@pytest.mark.parametrize("name", AS_SOURCES)
def test_a_real_file_imports_with_its_metadata(galleries, real_data, tmp_path, monkeypatch, name):
    """From a copy in which every address leads to the stand-in."""
    monkeypatch.setattr(chicago, "IMAGE_SERVICE", f"{galleries.url}/pictures")
    original = real_data / "museums" / name
    for path in original.iterdir() if original.is_dir() else [original]:
        content = re.sub(
            rb"https?:(\\?/){2}", f"{galleries.url}/pictures/".encode(), path.read_bytes()
        )
        (tmp_path / path.name).write_bytes(content)
        for pk in re.findall(rb";(?:True|False);([0-9]+);", content):
            galleries.pages[f"/met/v1/objects/{int(pk)}"] = museums.met_record(int(pk), galleries)

    project, report = ingest("real", tmp_path, encoding="cp1252" if "semicolon" in name else "")
    count, *expected = AS_SOURCES[name]
    assert (report.added, report.refused) == (count, [])
    assert tuple(expected) in metadata_of(project, *FIELDS).values()


def test_a_real_album_gives_each_canvas_its_own_title_and_date(db, real_data):
    with prepare("real", str(real_data / "museums/iiif/v2_nga_highlights.json")) as ready:
        first, second = ready.preview.first_rows[:2]
    assert (first["title"], first["year_from"], second["year_from"]) == (
        "Self-Portrait",
        None,
        1883,
    )


@pytest.mark.parametrize(
    ("name", "file", "expected"),
    [
        ("met/MetObjects_rebuilt.csv", "14482.jpg", ("Elihu Vedder", 1864, 1868, MET)),
        ("met/api", "DP-42549-001.jpg", ("Vincent van Gogh", 1889, 1889, MET)),
        (
            "chicago/someArtworks.csv",
            "1894.1031.jpg",
            ("Meindert Hobbema", None, None, "The Art Institute of Chicago"),
        ),
        (
            "nga/objects_transcribed.csv",
            "3238.jpg",
            ("Jean-Louis Forain", 1885, 1890, "National Gallery of Art"),
        ),
        (
            "rijksmuseum/collection_detail.json",
            "BK-2000-17.jpg",
            ("Johan Gregor van der Schardt", 1573, 1580, "Rijksmuseum"),
        ),
    ],
)
def test_a_real_file_describes_a_folder(db, real_data, tmp_path, name, file, expected):
    save_picture(tmp_path / file)
    project, _ = ingest("real", tmp_path, metadata_path=real_data / "museums" / name)
    assert metadata_of(project, "artist", "year_from", "year_to", "gallery") == {file: expected}
