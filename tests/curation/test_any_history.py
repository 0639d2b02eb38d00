"""Whatever happens to a study, its labels follow from its record and its previews come true."""

import json
import os
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import hypothesis
import pytest
from django.db import connection, transaction
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from annotation.pipeline import catch_up
from annotation.quality import gold, voiding
from annotation.questions import audits
from annotation.stages import STAGES
from benchmarks.record import Record
from common.errors import Refusal
from curation.review import decisions, disputes
from curation.study import changes as study_changes
from datasets.labels import history, review
from datasets.models import Presence
from datasets.projects import lifecycle
from datasets.projects.studies import load_study
from datasets.study.taxonomy import Label, MaterialLabel
from tests.support.experiments import open_experiment
from tests.support.importing import ingest
from tests.support.pictures import extreme_points
from tests.support.previews import preview_voiding
from tests.support.study import (
    boxes,
    lease,
    make_project,
    model_region,
    new_worker,
    submit,
    with_rules,
)

HISTORIES = int(os.environ.get("IMPASTO_TEST_HISTORIES", "35"))
BOXES = [(100, 100, 300, 250), (110, 100, 310, 250), (20, 320, 220, 580)]
ASKED = ("presence", "clicks", "fine", "audit", "brush")

# Rows are chosen by their place in a list, since their ids differ from run to run.
picks = st.integers(0, 11)
habits = st.lists(st.integers(0, 3), min_size=3, max_size=3)
votes = st.integers(1, 3)


def pick(rows, at):
    rows = list(rows)
    return rows[at % len(rows)]


def reply(stage, item, habit):
    if stage == "fine":
        return {"label": pick(item["options"], habit)["id"]}
    return {
        "presence": {"present": habit != 1},
        "clicks": boxes(*[BOXES[:1], BOXES[1:], [], BOXES[::2]][habit]),
        "audit": {"label": "good" if habit % 2 else "bad"},
        "brush": {"marks": []},
    }[stage]


class History(RuleBasedStateMachine):
    """Three images and two materials. By a file, the last image has metal and no wood."""

    def __init__(self):
        super().__init__()
        self.scratch = transaction.atomic()
        self.scratch.__enter__()
        whole_pages = {stage: {"page_size": 40} for stage in ("clicks", "fine", "audit")}
        self.project = make_project("solo", images=3, materials=("wood", "metal"), **whole_pages)
        self.by = history.Decider(self.project, lifecycle.operator())
        self.workers = [new_worker(self.project, STAGES) for _ in range(4)]
        self.images = list(self.project.images.order_by("id"))
        # Curators' statements of presence, oldest first, each with its decision's id.
        self.statements = []
        self.removed = {}
        self.import_labels()
        for image in self.images[:2]:
            model_region(image)
        audits.request_audit(self.project, "detector v1", is_sample=False)

    def teardown(self):
        transaction.set_rollback(True)
        self.scratch.__exit__(None, None, None)

    def import_labels(self):
        document = {
            "categories": [{"id": 1, "name": "wood"}, {"id": 2, "name": "metal"}],
            "images": [{"id": 1, "file_name": "2.jpg", "neg_category_ids": [1]}],
            "annotations": [{"image_id": 1, "category_id": 2, "bbox": [50, 50, 200, 200]}],
        }
        with TemporaryDirectory() as folder:
            (path := Path(folder) / "coco.json").write_text(json.dumps(document))
            ingest(self.project.name, path)
        self.imported = {(self.images[2].pk, self.material(0).pk): "absent"}

    def material(self, at):
        return pick(self.project.materials.live(), at)

    def region(self, at):
        return pick(self.project.regions.order_by("id"), at)

    def state_presence(self, decision, image_id, material_id, state):
        self.statements.append((decision.pk, (image_id, material_id), state))

    @initialize(habit=habits, has_experiment=st.booleans())
    def begin_well_under_way(self, habit, has_experiment):
        for worker, stage in enumerate(("presence", "presence", "clicks", "fine", "audit")):
            catch_up(self.project)
            self.answer(worker, stage, habit)
        if has_experiment:
            open_experiment(self.project, "brush")

    @invariant()
    def labels_follow_from_the_record(self):
        catch_up(self.project)
        self.project.refresh_from_db()
        undone = set(self.project.decisions.values_list("undoes", flat=True)) - {None}
        said = {pair: state for pk, pair, state in self.statements if pk not in undone}
        record = Record(self.project, said=said, imported=self.imported)
        assert [*record.problems(), *record.miscounts("detector v1")] == []

    # Workers

    @rule(worker=picks, stage=st.sampled_from(ASKED), habit=habits)
    def answer(self, worker, stage, habit):
        worker = pick(self.workers, worker)
        worker.project = self.project
        if not worker.voided_at and (page := lease(worker, stage)):
            order = sorted(page.question_ids)
            chosen = [pick(habit, order.index(pk)) for pk in page.question_ids]
            submit(page, [reply(stage, *each) for each in zip(page.items, chosen, strict=True)])

    @rule(worker=picks)
    def undo_or_restore_a_worker(self, worker):
        worker, why = pick(self.workers, worker), {"curator": self.by.curator, "reason": "A test"}
        worker.project = self.project
        if worker.voided_at:
            voiding.restore_worker(worker, **why)
            return
        kept = self.project.regions.exportable().values_list("id", flat=True)
        preview, before = preview_voiding(worker), set(kept.all())
        self.must_come_true(preview, lambda: voiding.void_worker(worker, **why))
        assert preview.regions_lost == len(before - set(kept.all())), "an untrue preview"

    # Curators

    def decide(self, act, *arguments, **options):
        """None if it was refused. No decision may change gold."""
        truths = gold.live_gold(self.project).values_list("id", "truth")
        before, result = list(truths.all()), None
        with suppress(Refusal):
            result = act(*arguments, **options)
        catch_up(self.project)
        assert all(each in truths for each in before), "a decision changed gold"
        return result

    @rule(region=picks, verdict=st.sampled_from(["accept", "reject"]))
    def judge(self, region, verdict):
        self.decide(decisions.judge, self.by, [self.region(region).pk], verdict)

    @rule(region=picks, material=picks, label=picks)
    def relabel(self, region, material, label):
        material = self.material(material)
        label = pick([None, *material.fine_labels.live()], label)
        self.decide(decisions.relabel, self.by, [self.region(region).pk], material, label)

    @rule(image=picks, material=picks, box=st.sampled_from(BOXES))
    def add_region(self, image, material, box):
        image, material = pick(self.images, image), self.material(material)
        self.decide(decisions.add_region, self.by, image, material, None, extreme_points(box))

    @rule(image=picks, material=picks, present=st.booleans())
    def set_presence(self, image, material, present):
        image, material = pick(self.images, image), self.material(material)
        if decision := self.decide(
            decisions.set_presence, self.by, image, material, present=present
        ):
            self.state_presence(decision, image.pk, material.pk, "present" if present else "absent")

    @rule(question=picks, choice=picks, as_gold=st.booleans())
    def settle_on_the_questions_page(self, question, choice, as_gold):
        voted_on = self.project.questions.filter(stage__in=["presence", "fine"])
        question = pick(voted_on.order_by("id"), question)
        choice = pick(STAGES[question.stage].options_for(question.material), choice).id
        last = self.project.decisions.order_by("id").last
        before = last()
        is_settled = self.decide(disputes.settle, question, choice, as_gold=as_gold, by=self.by)
        if is_settled and not question.region and last() != before:
            state = Presence.State.PRESENT if choice == "yes" else Presence.State.ABSENT
            self.state_presence(last(), question.image_id, question.material_id, state)

    @rule(decision=picks)
    def undo_a_decision(self, decision):
        if undoable := history.undoable(self.project).order_by("-id"):
            self.decide(decisions.undo, pick(undoable, decision), curator=self.by.curator)

    @rule(image=picks)
    def hold_or_show_an_image(self, image):
        image = pick(self.project.images.order_by("id"), image)
        review.hold_image(image, on_hold=not image.on_hold)

    @rule(stops=st.booleans())
    def stop_or_start_the_audit(self, stops):
        if stops:
            audits.stop_audit(self.project, "detector v1")
        else:
            with suppress(Refusal):
                audits.request_audit(self.project, "detector v1", is_sample=False)

    # The study

    @rule(presence=votes, clicks=st.integers(1, 2), fine=votes, audit=votes)
    def change_the_rules(self, presence, clicks, fine, audit):
        sections = {"presence": presence, "fine": fine, "audit": audit}
        changes = {name: {"votes": count} for name, count in sections.items()}
        self.change(with_rules(load_study(self.project), clicks={"workers": clicks}, **changes))

    @rule(at=picks)
    def remove_a_material_or_add_its_name_back(self, at):
        study = load_study(self.project)
        if self.removed:
            name, was = self.removed.popitem()
            self.change(replace(study, materials=(*study.materials, MaterialLabel(name))))
            assert load_study(self.project).materials[-1] == was, "not restored"
        else:
            gone = pick(study.materials, at)
            self.removed[gone.name] = gone
            self.change(replace(study, materials=tuple(m for m in study.materials if m != gone)))

    @rule(at=picks, how=st.sampled_from(["rename", "drop a label", "add a label"]))
    def edit_a_material(self, at, how):
        study = load_study(self.project)
        old, mark = pick(study.materials, at), str(self.project.study_revision)
        renamed = tuple(replace(label, name=label.name + mark) for label in old.fine_labels)
        new = {
            "rename": replace(old, name=old.name + mark, description=mark, fine_labels=renamed),
            "drop a label": replace(old, fine_labels=old.fine_labels[1:]),
            "add a label": replace(old, fine_labels=(*old.fine_labels, Label(mark))),
        }[how]
        materials = tuple(new if material == old else material for material in study.materials)
        differences = " ".join(self.change(replace(study, materials=materials)).differences)
        assert how != "rename" or "description" in differences, "a rename hides the rest"

    def change(self, study):
        proposal, seen = study_changes.propose(self.project, study), self.project.study_revision
        self.must_come_true(
            proposal.preview,
            lambda: study_changes.change_study(self.project, study, seen_revision=seen),
        )
        return proposal

    def must_come_true(self, preview, act):
        rows = self.project.questions.values_list("id", "stage", "state", "outcome")
        before = {pk: (state, outcome) for pk, _, state, outcome in rows.all()}
        act()
        catch_up(self.project)
        happened = Counter()
        for pk, stage, state, outcome in rows:
            was = before.get(pk, ("cancelled", ""))
            if was != (state, outcome):
                column = {
                    "open": "reopened" if was[0] == "decided" else "added",
                    "decided": "relabelled" if was[0] == "decided" else "settled",
                    "cancelled": "cancelled",
                }[state]
                happened[STAGES[stage].title, column] += 1
        foretold = Counter(
            {
                (effect.title, column): getattr(effect, column)
                for effect in preview.effects
                for column in ("reopened", "added", "relabelled", "settled", "cancelled")
            }
        )
        assert +foretold == happened, "an untrue preview"


@pytest.mark.slow
def test_labels_follow_from_the_record_and_previews_come_true(db):
    # PostgreSQL is several times slower at this, and would play the same histories again.
    histories = HISTORIES if connection.vendor == "sqlite" else max(1, HISTORIES // 3)
    settings = hypothesis.settings(
        max_examples=histories,
        stateful_step_count=20,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    run_state_machine_as_test(History, settings=settings)
