"""Sets people to work, deals the faults, and reports what is left."""

import random
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from benchmarks.everything.study import curators_token
from benchmarks.faults import checks
from benchmarks.faults.injuries import in_rounds, injuries_of
from benchmarks.faults.people import PAID_WORKERS, People
from benchmarks.faults.studies import Studies, start_campaign
from benchmarks.projects import new_tokens
from benchmarks.servers import Postgres
from benchmarks.sites import Site
from benchmarks.stand_ins.sides import Side

WORKERS_OF_A_STUDY, PAID_AT_ONCE = 6, 2
LONGEST_PAUSE_SECONDS = 0.6


def run_under_faults(
    site: Site, database: Postgres | None, studies: Studies, side: Side, *, faults: int, seed: int
) -> dict[str, Any]:
    opening_balance, campaign = side.server.balance, start_campaign(studies.paid, side.name)
    people, chance = People(site.port), random.Random(seed)
    injuries, dealt = injuries_of(site, database), Counter[str]()
    parts = list(_parts(people, studies, side))
    with ThreadPoolExecutor(len(parts)) as threads:
        playing = [threads.submit(part, chance.randrange(2**32)) for part in parts]
        try:
            for name in in_rounds(injuries, chance):
                people.wait_for_progress(site.revive)
                if dealt.total() == faults:
                    break
                time.sleep(chance.uniform(0, LONGEST_PAUSE_SECONDS))
                if injuries[name]():
                    dealt[name] += 1
                    print(dealt.total(), name, file=sys.stderr)
        finally:
            people.is_over.set()
    for part in playing:
        part.result()
    problems = checks.what_is_stuck(studies, campaign, site.revive) + people.surprises
    problems += checks.problems(studies, people)
    problems += checks.problems_of_pay(campaign, side, people, opening_balance)
    return {"faults": dealt, **checks.totals(people), "problems": list(dict.fromkeys(problems))}


def _parts(people: People, studies: Studies, side: Side) -> Iterator[Callable[[int], None]]:
    """Each takes a seed."""
    for token in new_tokens(studies.drawn, WORKERS_OF_A_STUDY):
        yield partial(people.work, token, ("presence", "clicks", "fine"))
    for token in new_tokens(studies.learned, WORKERS_OF_A_STUDY):
        yield partial(people.work, token, ("presence",))
    for number in range(PAID_AT_ONCE):
        yield partial(people.work_for_pay, side, number * PAID_WORKERS)
    image_ids = list(studies.drawn.images.order_by("id").values_list("id", flat=True))
    yield partial(people.curate, curators_token(), studies.drawn.slug, image_ids[::3])
