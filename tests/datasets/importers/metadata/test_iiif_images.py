import pytest

from datasets.importers.base import ImportReport
from datasets.importers.metadata.iiif import canvases

SERVICE = "https://museum.test/iiif/a"
SMALL = f"{SERVICE}/full/200,/0/default.jpg"
IMAGE = {"id": SMALL, "type": "Image", "service": [{"id": SERVICE, "type": "ImageService3"}]}
IMAGE_2 = {"@id": SMALL, "@type": "dctypes:Image", "service": {"@id": SERVICE}}


def part(source=IMAGE, **selector):
    return {"type": "SpecificResource", "source": source, "selector": selector}


def read(body):
    manifest = {"type": "Manifest", "items": [{"items": [{"items": [{"body": body}]}]}]}
    report = ImportReport()
    urls = [url for _, urls, _ in canvases(manifest, "m.json", None, report) for url in urls]
    return [url.removeprefix(SERVICE).removesuffix("/default.jpg") for url in urls], report.refused


@pytest.mark.parametrize(
    ("body", "requests"),
    [
        (IMAGE, ["/full/max/0", "/full/200,/0"]),
        (part(type="ImageApiSelector", region="1,2,30,40"), ["/1,2,30,40/max/0"]),
        (part(type="ImageApiSelector", rotation=90), ["/full/max/90"]),
        (part(type="FragmentSelector", value="xywh=percent:0,0,50,9.5"), ["/pct:0,0,50,9.5/max/0"]),
        (
            {"type": "Choice", "items": [part(type="ImageApiSelector", rotation="!180"), IMAGE]},
            ["/full/max/!180"],
        ),
        (
            {"full": IMAGE_2, "selector": {"@type": "iiif:ImageApiSelector", "region": "1,2,3,4"}},
            ["/1,2,3,4/full/0"],
        ),
        (IMAGE_2 | {"@id": f"{SMALL}#xywh=1,2,3,4"}, ["/1,2,3,4/full/0"]),
        (
            IMAGE | {"id": f"{SERVICE}/1,2,3,4/200,/90/default.jpg"},
            ["/1,2,3,4/max/90", "/1,2,3,4/200,/90"],
        ),
    ],
)
def test_every_address_tried_shows_the_part_that_the_canvas_does(body, requests):
    assert read(body) == (requests, [])


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (part(type="SvgSelector", value="<svg/>"), "SvgSelector"),
        (
            part({"id": "https://museum.test/a.jpg"}, type="ImageApiSelector", rotation=90),
            "service",
        ),
        (part(type="ImageApiSelector", region="the left half"), "not valid"),
        ({"type": "SpecificResource", "source": IMAGE, "styleClass": "turned"}, "stylesheet"),
    ],
)
def test_what_cannot_be_honoured_is_refused(body, cause):
    requests, [refusal] = read(body)
    assert (requests, cause in refusal["reason"]) == ([], True)


def test_a_canvas_of_several_images_is_reported():
    canvas = {"images": [{"resource": IMAGE_2}] * 2}
    manifest, report = (
        {"@type": "sc:Manifest", "sequences": [{"canvases": [canvas]}]},
        ImportReport(),
    )
    assert len(list(canvases(manifest, "m.json", None, report))) == 1
    assert "several images" in report.refused[0]["reason"]
