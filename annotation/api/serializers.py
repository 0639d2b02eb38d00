import math
from typing import Any

from rest_framework import serializers

from annotation import tokens
from annotation.models import Assignment
from annotation.stages import STAGES

MAX_ID = 2**63 - 1


class StageProgressSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    title = serializers.CharField()
    allowed = serializers.BooleanField()
    answered = serializers.IntegerField()
    waiting = serializers.IntegerField(help_text="Questions for this worker, counted up to 1,000")


class LeaseRequestSerializer(serializers.Serializer[Any]):
    stage = serializers.ChoiceField(list(STAGES))
    after = serializers.IntegerField(
        required=False,
        min_value=1,
        max_value=MAX_ID,
        help_text="The page in hand, to get the one that follows it",
    )


class PageSerializer(serializers.Serializer[Assignment]):
    id = serializers.IntegerField()
    stage = serializers.CharField()
    expires_at = serializers.DateTimeField()
    items = serializers.ListField(source="page", child=serializers.DictField())
    media = serializers.SerializerMethodField(
        help_text="Add `<position>/thumbnail.jpg` or `<position>/tiles/<level>/<x>_<y>.jpg`"
    )

    def get_media(self, assignment: Assignment) -> str:
        return tokens.media_path(assignment)


class AnswerSerializer(serializers.Serializer[Any]):
    position = serializers.IntegerField(min_value=0, help_text="The item's index on the page")
    content = serializers.DictField(
        help_text='presence: {"present": true}. clicks: {"instances": [[[x, y] × 4], ...]}. '
        'fine: {"label": an option\'s id}.'
    )
    seconds = serializers.FloatField(required=False, min_value=0, max_value=10**7)

    def validate_seconds(self, seconds: float) -> float:
        if math.isnan(seconds):
            raise serializers.ValidationError("A valid number is required.")
        return round(seconds, 3)


class SubmissionSerializer(serializers.Serializer[Any]):
    answers = serializers.ListField(child=AnswerSerializer(), max_length=200)


class ReceiptSerializer(serializers.Serializer[Assignment]):
    id = serializers.IntegerField()
    saved_answers = serializers.IntegerField()
    submitted_at = serializers.DateTimeField()


class LeaseStateSerializer(serializers.Serializer[Any]):
    state = serializers.ChoiceField(Assignment.State.values)


class CauseSerializer(serializers.Serializer[Any]):
    position = serializers.IntegerField()
    cause = serializers.CharField()


class RefusalSerializer(serializers.Serializer[Any]):
    detail = serializers.CharField()
    causes = CauseSerializer(many=True, required=False)
