"""The learned rule in a running study, and what is said of its labels."""

import csv
import json
from datetime import timedelta

import numpy as np
import pytest
from django.core.management import call_command
from django.utils import timezone

from annotation.learning import error_rates, fits, reading
from annotation.models import Answer, Question
from annotation.pipeline import catch_up
from annotation.questions import agreement, tallies
from annotation.stages import STAGES
from curation.releases import voting
from datasets.images import embeddings
from datasets.labels import review
from datasets.models import Presence
from datasets.projects.lifecycle import operator
from tests.support.crowds import careful, do_page, hire, hire_careful, is_present, play, share_wrong
from tests.support.study import (
    add_region,
    change_study,
    lease,
    make_project,
    new_worker,
    option_id,
    submit,
)

pytestmark = pytest.mark.usefixtures("db")

QUALITY = {"gold_rate": 0.05, "all_votes_share": 0.05}


def study(preset="crowd", images=240, name=None):
    return make_project(preset, images=images, quality=QUALITY, name=name)


def embed(project, signal):
    chance, vectors = np.random.default_rng(0), {}
    for question in project.questions.order_by("id").select_related("image", "material"):
        vectors[question.image_id] = chance.normal(size=embeddings.WIDTH)
        vectors[question.image_id][:40] += signal * is_present(question)
    embeddings.store_image_vectors(vectors)


def finished(project):
    play(project, hire_careful(project, 5))
    return project


def presence(project):
    return project.questions.filter(stage="presence")


def test_the_picture_lets_easy_questions_end_on_one_vote(db):
    plain, pictured = study(name="plain", images=400), study(name="pictured", images=400)
    pictured.images.filter(source_name__endswith="7.jpg").update(split="test")
    embed(plain, signal=0)
    embed(pictured, signal=2)
    answers = [
        Answer.objects.filter(worker__project=finished(it)).count() for it in (plain, pictured)
    ]

    assert answers[1] < 0.85 * answers[0]
    assert share_wrong(pictured) < 0.03
    assert share_wrong(plain) < 0.03
    helped = presence(pictured).filter(prior__picture=True)
    assert helped.filter(votes=1).count() > 100
    assert not helped.filter(votes=0).exists()
    assert not helped.filter(image__split="test").exists()
    assert not helped.filter(gets_all_votes=True).exists()
    assert (
        Presence.objects.filter(image__project=pictured, is_pictured=True).count() == helped.count()
    )


def test_labels_follow_from_the_weights_and_priors_that_are_stored(db):
    project = study()
    embed(project, signal=1)
    questions = list(presence(finished(project)).order_by("id"))
    stored = [(it.outcome, it.tally, it.support) for it in questions]
    assert tallies.recount(questions) == []
    assert [(it.outcome, it.tally, it.support) for it in questions] == stored


def test_split_votes_go_to_proven_workers_while_there_is_other_work(db):
    project = study()
    crowd = hire(project, careful(0.9), careful(0.9, seed=1))
    play(project, crowd, rounds=2)
    split = set(presence(project).filter(state="open", dissent__gt=0).values_list("id", flat=True))
    newcomer, proven = new_worker(project), new_worker(project)
    proven.standings.create(stage="presence", takes_hard=True, suspicion=0)

    assert split
    assert split.isdisjoint(lease(newcomer, "presence").question_ids)
    assert split <= set(lease(proven, "presence").question_ids)


@pytest.mark.parametrize("preset", ["crowd", "paper"])
def test_every_label_is_exported_with_its_probability(transactional_db, preset, tmp_path):
    project = finished(study(preset))
    assert not presence(project).filter(state="open").exists()
    overruled = project.images.order_by("id").first()
    review.decide_presence(overruled, project.materials.get(), present=False, curator=operator())
    for format_name in "csv", "coco":
        call_command("export", project.slug, "--no-images", format=format_name, out=tmp_path)

    with (tmp_path / "presence.csv").open() as file:
        by_curator, *voted = sorted(csv.DictReader(file), key=lambda row: int(row["image_id"]))
    assert (by_curator["probability"], by_curator["picture_helped"]) == ("", "")
    chances = [float(row["probability"]) for row in voted]
    assert {row["picture_helped"] for row in voted} == {"False"}
    coco = json.loads((tmp_path / "annotations.json").read_text())
    images = coco["images"]
    assert [p for it in images for p in it.get("presence_probabilities", {}).values()] == chances

    [estimate] = error_rates.estimates(project)
    assert estimate.overall.labels == len(chances) == 239
    assert estimate.overall.rate == pytest.approx(1 - np.mean(chances), abs=1e-4)
    assert estimate.overall.low < estimate.overall.rate < estimate.overall.high < 0.3
    assert estimate.overall.rate == pytest.approx(share_wrong(project), abs=0.06)
    assert "random question" in estimate.method
    with (tmp_path / "error_rates.csv").open() as file:
        rates = [(row["material"], float(row["error_rate"])) for row in csv.DictReader(file)]
    assert rates == [(name, estimate.overall.rate) for name in ("All materials", "wood")]
    assert rates == [(row["material"], row["error_rate"]) for row in coco["info"]["error_rates"]]
    section = voting.errors(project)
    assert f"{estimate.overall.rate:.1%}" in str(section.tables)


@pytest.mark.parametrize("is_finished", [False, True])
def test_a_curators_judgements_reopen_shaken_labels_only_while_there_is_work(db, is_finished):
    project = study(images=300)
    play(project, hire_careful(project, 5), rounds=100 if is_finished else 2)
    absent = presence(project).filter(outcome="absent").order_by("id")
    judged, others = list(absent[:60]), list(absent[60:].values_list("id", flat=True))
    for question in judged:
        review.decide_presence(question.image, question.material, present=True, curator=operator())
    project.learnings.update(is_owed=True)
    catch_up(project, with_fits=True)

    assert Question.objects.filter(pk__in=others, state="open").exists() != is_finished
    still_sure = Question.objects.filter(pk__in=others, probability__gt=0.97)
    assert still_sure.count() < 0.2 * len(others)


def test_disputes_begin_with_the_likeliest_errors(db):
    project = study("paper", images=400)
    play(project, hire(project, *(careful(0.85, seed) for seed in range(6))))
    disputed = list(agreement.disputed(project).select_related("image", "material"))
    is_wrong = [(it.outcome == "present") != is_present(it) for it in disputed]
    half = len(disputed) // 2
    assert sum(is_wrong[:half]) > sum(is_wrong[half:])
    assert [it.probability for it in disputed] == sorted(it.probability for it in disputed)


def test_fine_labels_are_learnt_too(db):
    project = make_project("crowd", images=60)
    names = ["processed wood", "natural wood"]
    truth = {add_region(it).pk: names[it.pk % 2] for it in project.images.all()}
    project.images.update(questions_owed=True)
    catch_up(project)
    workers = [new_worker(project) for _ in range(3)]
    for worker in workers * 4:
        if page := lease(worker, "fine"):
            regions = [Question.objects.get(pk=pk).region_id for pk in page.question_ids]
            submit(page, [{"label": option_id(page, truth[pk])} for pk in regions])
            catch_up(project, with_fits=True)

    assert dict(project.regions.values_list("id", "fine_label__name")) == truth
    assert min(project.regions.values_list("fine_probability", flat=True)) > 0.85
    assert Answer.objects.count() <= 2 * 60


def test_changing_to_the_learned_rule_keeps_what_two_agreed_on(db):
    project = finished(study("paper", images=80))
    agreed = presence(project).filter(dissent=0)
    before = dict(agreed.values_list("id", "outcome"))
    change_study(project, presence={"rule": "learned"})
    assert dict(agreed.values_list("id", "outcome")) == before


def test_a_large_study_is_fitted_a_part_at_a_time_until_every_label_has_a_probability(
    db, monkeypatch
):
    project = study("paper", images=160)
    crowd = hire_careful(project, 5)
    for worker, habit in [*crowd.items()] * 6:
        do_page(worker, habit)
    monkeypatch.setattr(reading, "LATEST_ANSWERS", 50)
    monkeypatch.setattr(reading, "BACKLOG", 40)
    unfitted = presence(project).filter(probability=None)
    fits.learn(project.learnings.create(stage="presence"), STAGES["presence"])
    assert 0 < unfitted.count() < 120
    catch_up(project, with_fits=True)
    assert not unfitted.exists()


def test_a_fit_is_owed_after_a_page_or_new_vectors_and_then_rests(db):
    project = study(images=80)
    assert fits.projects_owed() == set()
    do_page(new_worker(project), careful())
    assert fits.projects_owed() == {project.pk}
    fits.learn_if_due(project)
    project.learnings.update(due_at=timezone.now())
    assert fits.projects_owed() == set()

    embed(project, signal=1)
    assert fits.projects_owed() == {project.pk}
    learnt_at = project.learnings.get().learnt_at
    project.learnings.update(due_at=timezone.now() + timedelta(seconds=30))
    fits.learn_if_due(project)
    assert project.learnings.get().learnt_at == learnt_at
