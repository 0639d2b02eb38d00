"""A whole stage, which Impasto itself knows nothing of: is a region one thing, or a crowd?"""

from django.db.models import Exists, OuterRef, Q

from annotation.consensus.rules import UNDECIDED, Agreement
from annotation.stages.base import Subject
from annotation.stages.voted import Label, Option, RegionChoiceStage
from datasets.labels import review
from datasets.models import Region
from datasets.study.rules import StageRules

MANY, ONE = "many", "one"
VOTES = 2


class CrowdingStage(RegionChoiceStage):
    name = "crowding"
    title = "Crowding"
    pitch = "Say whether a box holds one thing or many."
    prompt = "How much {material} is in the box?"
    options = (Option(MANY, "Many things", key="m"), Option(ONE, "One thing", key="o"))
    gold_classes = (MANY, ONE)
    assumed_seconds = 2.0
    asking = StageRules(
        page_size=4, needs_qualification=True, test_size=2, min_accuracy=0.7, min_seconds=0
    )

    def subjects(self, study, image_ids):
        rule = Agreement(VOTES, 1.0, choices=2)
        for region in Region.objects.filter(image__in=image_ids).standing().order_by("id"):
            yield Subject(region.image_id, region.material_id, rule, region.pk)

    def workers_needed(self, project):
        return VOTES

    def write_labels(self, questions):
        for question in questions:
            unjudged = Region.objects.filter(questions=question, review="unreviewed")
            unjudged.update(is_crowd=question.outcome == MANY)

    def settle(self, question, content, curator):
        Region.objects.filter(questions=question).update(is_crowd=content["label"] == MANY)
        review.review_region(question.region, keep=True, curator=curator)

    def label_of(self, row):
        choice = MANY if row.is_crowd else ONE
        if row.review == "accepted":
            return Label(choice, choice, "curator")
        voted = row.questions.filter(stage=self.name).exclude(outcome__in=["", UNDECIDED])
        return Label(choice, choice, "worker") if voted else Label(None, "unknown", "")

    def labelled_by_votes(self):
        return Q(Exists(Region.objects.filter(pk=OuterRef("region"), review="unreviewed")))

    def true_choice(self, row, scene):
        instance = scene.instance_at(row.material.name, row.box_xyxy)
        return MANY if instance and instance.box_xyxy[0] >= 300 else ONE
