"""A study, a change to it, and what a change would do, as the API has them."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers, status
from rest_framework.response import Response

from annotation.previews import Preview
from curation.common.api import ProjectView, id_field
from curation.common.job_api import JobSerializer
from curation.study.merging import material_from
from datasets.study.files import MAX_BYTES, PRESETS
from datasets.study.rules import Rules, Section
from datasets.study.taxonomy import MAX_FINE_LABELS, MAX_MATERIALS, MaterialLabel
from jobs.models import Job

# Pydantic words its bounds in a later dialect than OpenAPI 3.0.
SCHEMA_KEYS = ("type", "title", "description", "enum")


def _schema_of(section: type[Section]) -> dict[str, Any]:
    described, properties = section.model_json_schema()["properties"], {}
    for name, field in section.model_fields.items():
        kind, its = field.annotation, described[name]
        if isinstance(kind, type) and issubclass(kind, Section):
            properties[name] = _schema_of(kind)
        else:
            properties[name] = {key: its[key] for key in SCHEMA_KEYS if key in its}
    return {"type": "object", "properties": properties, "required": list(properties)}


class StudyLabelSerializer(serializers.Serializer[Any]):
    id = id_field(required=False, help_text="Send it with a new name to keep the label's answers")
    name = serializers.CharField()
    description = serializers.CharField(default="", allow_blank=True)

    def to_internal_value(self, data: Any) -> Any:
        values = super().to_internal_value(data)
        if stray := set(data) - set(self.fields):
            raise serializers.ValidationError({ascii(min(stray)[:50]): ["There is no such field."]})
        return values


class StudyMaterialSerializer(StudyLabelSerializer):
    fine_labels = serializers.ListField(
        child=StudyLabelSerializer(), default=list, max_length=MAX_FINE_LABELS
    )
    waits = serializers.BooleanField(default=False, help_text="Nobody is asked about it for now")


class StudySerializer(serializers.Serializer[Any]):
    revision = serializers.IntegerField(help_text="It counts the changes to the study")
    rules = serializers.SerializerMethodField()
    materials = StudyMaterialSerializer(source="study.materials", many=True)

    @extend_schema_field(_schema_of(Rules))
    def get_rules(self, stored: dict[str, Any]) -> Any:
        return stored["study"].rules.model_dump()


class StudyChangeSerializer(serializers.Serializer[Any]):
    """Its parts are applied in this order."""

    toml = serializers.CharField(
        required=False, max_length=MAX_BYTES, help_text="A study file, to take the study's place"
    )
    copy_from = serializers.CharField(
        required=False, help_text="Or another project that you curate, with its examples"
    )
    preset = serializers.ChoiceField(PRESETS, required=False, help_text="Its way of asking")
    rules = serializers.DictField(required=False, help_text="Only those that are to change")
    materials = serializers.ListField(
        child=StudyMaterialSerializer(),
        required=False,
        max_length=MAX_MATERIALS,
        help_text="The whole list. A label that it lacks is removed",
    )
    revision = serializers.IntegerField(
        required=False, help_text="That of the study which you read. After another, it is 409"
    )
    seen = serializers.CharField(
        required=False, help_text="From the preview. Without it, nothing is changed"
    )

    def validate_materials(self, rows: list[dict[str, Any]]) -> tuple[MaterialLabel, ...]:
        return tuple(map(material_from, rows))


class StageEffectSerializer(serializers.Serializer[Any]):
    """How many of a stage's questions would change, in each way."""

    title = serializers.CharField()
    reopened = serializers.IntegerField()
    settled = serializers.IntegerField()
    relabelled = serializers.IntegerField()
    added = serializers.IntegerField()
    cancelled = serializers.IntegerField()


class ReopenedSerializer(serializers.Serializer[Any]):
    image_id = serializers.IntegerField()
    image = serializers.CharField()
    material = serializers.CharField()
    stage = serializers.CharField()


class ConsequencesSerializer(serializers.Serializer[Any]):
    effects = StageEffectSerializer(many=True)
    reopened = serializers.IntegerField(help_text="Settled questions that would be asked again")
    reopened_examples = ReopenedSerializer(many=True)
    regions_lost = serializers.IntegerField()
    fine_labels_lost = serializers.IntegerField()
    regions_gained = serializers.IntegerField()
    regions_merged = serializers.IntegerField(help_text="Again, from more or fewer workers' boxes")


class EstimateOfConsequencesSerializer(ConsequencesSerializer):
    from_images = serializers.IntegerField(help_text="It was tried on so many, drawn at random")


class TrialSerializer(serializers.Serializer[Any]):
    preview = ConsequencesSerializer(allow_null=True, help_text="What it would do")
    job = JobSerializer(allow_null=True, help_text="In a large project: its result is the preview")
    estimate = EstimateOfConsequencesSerializer(allow_null=True, help_text="Until that job ends")


class StudyProposalSerializer(TrialSerializer):
    applied = serializers.BooleanField(help_text="Whether you confirmed, and the study is now so")
    seen = serializers.CharField(help_text="Send it back with the same change to go ahead")
    revision = serializers.IntegerField()
    differences = serializers.ListField(child=serializers.CharField(), help_text="In words")


def trial_reply(
    view: ProjectView, kind: type[TrialSerializer], trial: Preview | Job | None, **others: Any
) -> Response:
    """It is 202 if the preview takes a job."""
    job, preview = (trial, None) if isinstance(trial, Job) else (None, trial)
    found = {"preview": preview, "job": job, "estimate": job and job.arguments.get("estimate")}
    shown = kind(found | others, context={"view": view}).data
    return Response(shown, status.HTTP_202_ACCEPTED if job else status.HTTP_200_OK)
