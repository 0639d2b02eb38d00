"""Times pages and API calls, through every middleware and no socket. Changes are rolled back."""

import json
import re
from collections.abc import Iterator, Mapping
from statistics import median
from typing import Any

from django.core.cache import caches
from django.db import transaction
from django.test import Client

from benchmarks.costs import cost_of
from benchmarks.everything import study
from benchmarks.everything.addresses import address, all_routes
from benchmarks.everything.timings import Timing
from curation.filters import grid

PAGE, API = "p/<slug>/", "api/projects/<slug>/"
WORKING = "A worker's lease and submit"
LEFT_OUT = re.compile(r"admin/.|(api/)?work/|sign-|join/")
# Beside each route as it stands.
VARIANTS = [
    *(f"{PAGE}{page}?material=<material>" for page in ("images", "regions", "review", "heatmaps")),
    *(f"{PAGE}{page}?year_from=1600&year_to=1700" for page in ("images", "regions", "statistics")),
    *(f"{PAGE}review?order={order}" for order in grid.ORDERS),
    *(f"{PAGE}{page}?page=50" for page in ("images", "regions", "workers")),
    *(f"{PAGE}{page}?stage=fine" for page in ("gold", "disputes")),
    f"{PAGE}images?like=<image_id>",
    f"{PAGE}regions?like=<region_id>",
    f"{API}search?like=<image_id>",
    f"{API}campaigns/terms?stage=presence&marketplace=invitations",
    f"{API}answers?worker=<worker_id>",
]


def time_calls(wanted: re.Pattern[str]) -> Iterator[Timing]:
    client, rows = study.curators_client(), study.placeholders()
    bodies = _bodies(rows)
    for route in (*all_routes(), *VARIANTS):
        is_api = route.startswith("api/") and "?" not in route
        for method in ("GET", "POST", "PUT", "PATCH", "DELETE") if is_api else ("GET",):
            name = f"{method} /{route}".replace(PAGE, "p/…/").replace(API, "api/…/")
            if wanted.search(name) and not LEFT_OUT.match(route):
                body = next((its for end, its in bodies.items() if route.endswith(end)), {})
                yield from _timed(name, client, method, address(route, rows), body)
    if wanted.search(WORKING):
        yield _time_working()


def _time_working() -> Timing:
    with transaction.atomic():
        worker = study.workers_client(study.curators_token_as_worker())
        cold, *warm = (cost_of(lambda: study.do_a_page(worker)) for _ in range(21))
        transaction.set_rollback(True)
    return Timing(WORKING, cold.seconds, median(it.seconds for it in warm), cold.megabytes)


def _timed(name: str, client: Client, method: str, path: str, body: object) -> Iterator[Timing]:
    statuses = []

    def ask() -> None:
        if method == "GET":
            reply: Any = client.get(path, follow=True)
            reply.getvalue()
        else:
            with transaction.atomic():
                reply = client.generic(method, path, json.dumps(body), "application/json")
                transaction.set_rollback(True)
        statuses.append(reply.status_code)

    for cache in caches.all():
        cache.clear()
    cold = cost_of(ask)
    if statuses != [405]:
        warm = cost_of(ask)
        yield Timing(name, cold.seconds, warm.seconds, cold.megabytes, statuses[0] < 400)


def _bodies(rows: Mapping[str, object]) -> dict[str, object]:
    """By the end of the route."""
    material, reason = {"material": rows["material"]}, {"reason": "Their pages show it. " * 6}
    points = {"extreme_points": [[100, 300], [300, 100], [500, 300], [300, 500]]}
    regions = {"regions": list(range(100, 1100))}
    judgements = {"judgements": [{"question": rows["question_id"], "choice": "yes"}]}
    return {
        "api/projects": {"name": "Pets", "labels": ["cat"]},
        "<slug>": {"description": "Paintings."},
        "/known": {"files": [{"name": "a.png", "sha256": "0" * 64}]},
        "/exports": {"format": "csv"},
        "/images/removal": {"images": [rows["image_id"]]},
        "<image_id>/presence": material | {"present": False},
        "/regions": material | points,
        "/points": points,
        "/outline": {"strokes": [{"polygon": [150, 150, 200, 150, 200, 200]}]},
        "/subsets": {"name": "All", "filters": {}},
        "<subset_id>": {"crowd": "first"},
        "review/presence": material | {"images": list(range(1, 121)), "present": True},
        "/relabel": regions | material,
        "/verdict": regions | {"verdict": "reject"},
        "/gold": material | {"image": rows["image_id"]},
        "/experiments": {"stage": "brush", "title": "Shine"},
        "<experiment_id>": {"is_on": False},
        "/invitations": {"role": "viewer"},
        "/releases": {"name": "v2"},
        "/study": {"rules": {"presence": {"votes": 7}}},
        "/pilot": {"images": 50},
        "/instructions": {"text": "Look closely."},
        "/examples": material | {"why": "Grain.", "region": rows["region_id"]},
        "/dismiss": {"remarks": [1]},
        "/ask-again": material,
        "/resolve": {"hold_image": True},
        "questions/settle": judgements,
        "/lessons": judgements,
        "/settle": {"choice": "yes"},
        "/invite": {"names": [f"Worker {number}" for number in range(50)]},
        "/standing": {"stage": "presence", "state": "suspended"} | reason,
        "/undo": reason,
        "/restore": reason,
        "/quote": {"stage": "fine", "marketplace": "invitations", "budget": 50},
        "/top-up": {"amount": "5.00", "seen_budget": "50.00"},
    }
