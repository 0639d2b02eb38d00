"""The answers themselves, from which every label is derived."""

from typing import Any

from django.db.models import Prefetch, QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView

from annotation.models import Answer, Page
from annotation.questions.answer_table import publishable_answers
from annotation.stages import STAGES
from curation.common.api import ProjectView, id_field, name_field


class AnswerFilters(serializers.Serializer[Any]):
    """Each one's source is its look-up."""

    stage = name_field(STAGES, source="question__stage", required=False)
    image = id_field(source="question__image", required=False)
    question = id_field(required=False)
    worker = id_field(required=False)
    status = name_field(Answer.Status.values, required=False)


class StoredAnswerSerializer(serializers.ModelSerializer[Answer]):
    stage = serializers.CharField(source="question.stage")
    image = serializers.IntegerField(source="question.image_id")
    material = serializers.CharField(source="question.material")
    region = serializers.IntegerField(source="question.region_id", allow_null=True)
    pseudonym = serializers.CharField(source="worker.pseudonym")
    content = serializers.DictField(help_text="As the worker's page sent it")
    status = serializers.CharField(help_text="Only `counted` ones decide labels")
    submitted_at = serializers.DateTimeField(source="page.submitted_at", allow_null=True)

    class Meta:
        model = Answer
        fields = read_only_fields = [
            *("id", "stage", "question", "image", "material", "region", "worker", "pseudonym"),
            *("choice", "content", "status", "weight", "score", "is_right", "is_check", "seconds"),
            "submitted_at",
        ]


@extend_schema(tags=["workers"], parameters=[AnswerFilters])
class AnswerListView(ProjectView, ListAPIView[Answer]):
    """Workers' answers, less those of anyone who withdrew and had theirs removed."""

    serializer_class = StoredAnswerSerializer

    def get_queryset(self) -> QuerySet[Answer]:
        chosen = self.query(AnswerFilters)
        answers = publishable_answers().filter(worker__in=self.project.workers.all(), **chosen)
        # Not joins, which would be made for every answer before the first hundred are known.
        pages = Prefetch("page", Page.objects.only("submitted_at"))
        return answers.prefetch_related("question__material", "worker", pages)
