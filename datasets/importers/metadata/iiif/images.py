"""The addresses of the image that a canvas shows, cut and turned as the canvas says."""

import re

from common.errors import Refusal
from datasets.importers.metadata.iiif.nodes import Node, first_of, id_of, kind_of, nodes_of
from datasets.importers.tables.base import as_text

WHOLE, UPRIGHT = "full", "0"
NUMBER = r"[0-9]+(?:\.[0-9]+)?"
BOX = rf"{NUMBER}(?:,{NUMBER}){{3}}"
REGION, ROTATION = rf"full|square|(?:pct:)?{BOX}", rf"!?{NUMBER}"
# The end of a request to an image service: region, size, rotation, and quality with format.
REQUEST = re.compile(rf"/({REGION})/[^/]+/({ROTATION})/[^/]+$")
FRAGMENT = re.compile(rf"xywh=(?:pixel:|(percent:))?({BOX})")


def paintings_on(canvas: Node) -> list[Node]:
    return nodes_of(canvas.get("images") or first_of(canvas.get("items")).get("items"))


def image_urls(canvas: Node) -> tuple[str, ...]:
    """The service's full size first: the address in the manifest is often of a smaller copy."""
    painting, wrappers = first_of(paintings_on(canvas)), []
    image = first_of(painting.get("resource") or painting.get("body"))
    # A choice of images, or a part of one.
    while inner := next(filter(None, map(image.get, ("default", "items", "source", "full"))), None):
        wrappers.append(image)
        image = first_of(inner)
    address, _, fragment = id_of(image).partition("#")
    service = first_of(image.get("service"))
    if kind_of(image) not in ("Image", "") or not (address or id_of(service)):
        raise Refusal("That canvas has no image.")

    request = REQUEST.search(address)
    as_addressed = request.groups() if request else (WHOLE, UPRIGHT)
    region, rotation = _selected([*wrappers, image], fragment, *as_addressed)
    urls = []
    if id_of(service):
        is_3 = kind_of(service) == "ImageService3" or "image/3" in str(service.get("@context"))
        size = "max" if is_3 else "full"
        urls.append(f"{id_of(service).rstrip('/')}/{region}/{size}/{rotation}/default.jpg")
    if (region, rotation) == as_addressed:
        urls.append(address)
    elif not urls:
        raise Refusal("That canvas cuts or turns its image, but names no image service to do it.")
    return tuple(dict.fromkeys(filter(None, urls)))


def _selected(resources: list[Node], fragment: str, region: str, rotation: str) -> tuple[str, str]:
    """The region and the rotation, as an image service takes them."""
    if any(resource.get("styleClass") or resource.get("style") for resource in resources):
        raise Refusal("That canvas turns or alters its image by a stylesheet, which is not read.")
    if fragment.startswith("xywh="):
        region = _region_of(fragment)
    for selector in (each for part in resources for each in nodes_of(part.get("selector"))):
        if kind_of(selector) == "ImageApiSelector":
            region = as_text(selector.get("region")) or region
            rotation = as_text(selector.get("rotation")) or rotation
        elif kind_of(selector) == "FragmentSelector":
            region = _region_of(as_text(selector.get("value")))
        else:
            kind = kind_of(selector) or "selector"
            raise Refusal(f"That canvas cuts its image by a {kind}, which is not read.")
    if not (re.fullmatch(REGION, region) and re.fullmatch(ROTATION, rotation)):
        raise Refusal(f"That canvas's region “{region}” or rotation “{rotation}” is not valid.")
    return region, rotation


def _region_of(fragment: str) -> str:
    box = FRAGMENT.fullmatch(fragment)
    return f"{'pct:' if box[1] else ''}{box[2]}" if box else fragment
