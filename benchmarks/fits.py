"""What a fit of the crowd takes at the paper's size, in seconds and memory.

    python -m benchmarks.fits [--scale 1] [--deployed]

The study is `synthetic`'s, under the `crowd` rules, with votes that are 90% right and a vector for
each image that tells something of its labels. Each fit runs in a process of its own.
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from benchmarks import servers
from benchmarks.homes import start_django
from benchmarks.markdown import print_table

FITS = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--deployed", action="store_true")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, ExitStack() as stack:
        site = Path(home), stack.enter_context(servers.postgres()).url if asked.deployed else ""
        with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
            pool.apply(prepare, (*site, asked.scale))
            rows = [[str(number + 1), *pool.apply(fit, site)] for number in range(FITS)]
    print_table(["Fit", "Seconds", "Peak MB"], rows)


def prepare(home: Path, database_url: str, scale: float) -> None:
    start_django(home, database_url)
    from django.db.models import F, Q

    from annotation.consensus.rules import Learned, rule_document
    from annotation.models import Answer
    from benchmarks.synthetic import make_study
    from datasets.images import embeddings
    from datasets.study.files import read_study

    project = make_study("fits", scale).project
    project.rules_document = (rules := read_study("crowd").rules).model_dump()
    project.save()
    questions = project.questions.filter(stage="presence")
    questions.update(rule=rule_document(Learned(rules.presence.votes, 2, rules.presence.error)))
    questions.filter(outcome="doubtful").update(outcome="absent")
    questions.alias(draw=F("id") % 20).filter(draw=0, state="decided").update(gets_all_votes=True)
    answers = Answer.objects.alias(draw=F("id") * 7919 % 101)
    is_absent, is_wrong = Q(question__outcome="absent"), Q(draw__lt=10)
    answers.filter(is_absent ^ is_wrong).update(choice="no")

    chance = np.random.default_rng(0)
    vectors = {
        pk: chance.normal(size=embeddings.WIDTH)
        for pk in project.images.values_list("id", flat=True)
    }
    looks = {
        material.pk: chance.normal(size=embeddings.WIDTH) / 6
        for material in project.materials.all()
    }
    for image_id, material_id in questions.filter(outcome="present").values_list(
        "image", "material"
    ):
        vectors[image_id] += looks[material_id]
    embeddings.store_image_vectors({pk: it / np.linalg.norm(it) for pk, it in vectors.items()})


def fit(home: Path, database_url: str) -> list[str]:
    start_django(home, database_url)
    from annotation.learning import fits
    from annotation.stages import STAGES
    from datasets.projects.lifecycle import require_project

    learning, _ = require_project("fits").learnings.get_or_create(stage="presence")
    began = time.perf_counter()
    fits.learn(learning, STAGES["presence"])
    peak_kb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return [f"{time.perf_counter() - began:.1f}", f"{peak_kb / 1024:.0f}"]


if __name__ == "__main__":
    main()
