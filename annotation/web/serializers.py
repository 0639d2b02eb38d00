import math
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from annotation.instructions import versions
from annotation.models import Page, Remark, Report, Task
from annotation.pages import outlines
from annotation.pages.gone_items import Reason
from annotation.stages import STAGES
from annotation.workers import pictures, tokens
from annotation.workers.consent import Removal

MAX_ID = 2**63 - 1


class StageField(serializers.ChoiceField):
    def to_internal_value(self, data: Any) -> str:
        """It also takes a stage that was registered after this module was imported."""
        return data if isinstance(data, str) and data in STAGES else super().to_internal_value(data)


class InstructionsTextSerializer(serializers.Serializer[Any]):
    text = serializers.CharField(help_text="The study's own, as the curators wrote them")
    html = serializers.CharField(help_text="The same, formatted. It is safe to put in a page")


class StageProgressSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    title = serializers.CharField()
    next = serializers.CharField(help_text="tutorial, test, trial, work or closed")
    answered = serializers.IntegerField()
    waiting = serializers.IntegerField(help_text="Questions for this worker")
    waiting_is_exact = serializers.BooleanField(help_text="If not, there are at least that many")
    has_skipped = serializers.BooleanField(help_text="Lately, so some of those may be kept back")
    instructions = InstructionsTextSerializer()
    knows_instructions = serializers.BooleanField(help_text="Their latest answers had this text")


class LeaseRequestSerializer(serializers.Serializer[Any]):
    stage = StageField(list(STAGES))
    after = serializers.IntegerField(
        required=False,
        min_value=1,
        max_value=MAX_ID,
        help_text="The page in hand, to get the one that follows it",
    )
    with_skipped = serializers.BooleanField(
        default=False, help_text="Ask again now what this worker has lately left out"
    )


class TestSerializer(serializers.Serializer[Any]):
    length = serializers.IntegerField(help_text="Questions in the whole test")
    answered = serializers.IntegerField(help_text="On its earlier pages")
    pass_mark = serializers.FloatField()


class ExampleSerializer(serializers.Serializer[Any]):
    key = serializers.CharField()
    label = serializers.CharField(help_text="The name of an item's `material`")  # type: ignore[assignment]
    fine_label = serializers.CharField(help_text="The name of one of its options, or empty")
    is_right = serializers.BooleanField(help_text="If not, it shows what does not count")
    why = serializers.CharField()
    picture = serializers.CharField(help_text="The path of a JPEG. Leave it out if that gives 404")


class InstructionsSerializer(InstructionsTextSerializer):
    version = serializers.IntegerField(allow_null=True, help_text="Its answers record this")
    examples = ExampleSerializer(many=True, help_text="Those of the page's labels")


class PageSerializer(serializers.Serializer[Page]):
    id = serializers.IntegerField()
    stage = serializers.CharField()
    kind = serializers.ChoiceField(Page.Kind.values)
    expires_at = serializers.DateTimeField()
    pay = serializers.CharField(help_text="For an invited worker, if the stage has had a campaign")
    items = serializers.SerializerMethodField(help_text="Each has the path of its `thumbnail`")
    media = serializers.SerializerMethodField(
        help_text="Add `<position>/thumbnail.jpg` or `<position>/tiles/<level>/<x>_<y>.jpg`"
    )
    instructions = serializers.SerializerMethodField()
    test = TestSerializer(required=False, help_text="Only on a page of a test")

    def get_items(self, page: Page) -> list[dict[str, Any]]:
        both = zip(page.shown_items, pictures.thumbnail_paths(page), strict=True)
        return [item | {"thumbnail": path} for item, path in both]

    def get_media(self, page: Page) -> str:
        return tokens.media_path(page)

    @extend_schema_field(InstructionsSerializer)
    def get_instructions(self, page: Page) -> dict[str, Any]:
        project = page.worker.project
        version = page.instructions or versions.as_it_stands(project, STAGES[page.stage])
        return versions.for_page(version, page.items, tokens.examples_path(project, page.worker))


class AnswerSerializer(serializers.Serializer[Any]):
    position = serializers.IntegerField(min_value=0, help_text="The item's index on the page")
    content = serializers.DictField(
        help_text='presence: {"present": true}. clicks: {"instances": [[[x, y] × 4], ...]}, '
        'with "proposals": [an instance\'s index or null, ...] if the item has some. '
        'fine: {"label": an option\'s id}. audit: {"label": "good"} or "bad". '
        "docs/reference/worker-api.md has the experiments' too."
    )
    seconds = serializers.FloatField(required=False, min_value=0, max_value=10**7)

    def validate_seconds(self, seconds: float) -> float:
        if math.isnan(seconds):
            raise serializers.ValidationError("A valid number is required.")
        return round(seconds, 3)


class SubmissionSerializer(serializers.Serializer[Any]):
    answers = serializers.ListField(child=AnswerSerializer(), max_length=200)


class OutlineRequestSerializer(serializers.Serializer[Any]):
    position = serializers.IntegerField(min_value=0)
    extreme_points = serializers.JSONField(help_text="Four [x, y] pairs, in any order")
    is_box = serializers.BooleanField(
        default=False, help_text="The points only span a proposal's box, and are not on its edge"
    )
    corrections = serializers.ListField(
        child=serializers.DictField(),
        default=list,
        help_text='In order, each like {"point": [x, y], "inside": true}',
    )


class ShownOutlineSerializer(serializers.Serializer[Any]):
    state = serializers.ChoiceField([state.value for state in outlines.State])
    path = serializers.CharField(required=False, help_text="SVG path data, in the image's pixels")
    seal = serializers.CharField(required=False, help_text="For the answer's `outlines`")


class FeedbackSerializer(serializers.Serializer[Any]):
    position = serializers.IntegerField()
    is_right = serializers.BooleanField(allow_null=True)
    explanation = serializers.CharField()
    right_boxes = serializers.JSONField(help_text="[x0, y0, x1, y1] for each")
    own_boxes = serializers.JSONField()


class ReceiptSerializer(serializers.Serializer[Page]):
    id = serializers.IntegerField()
    saved_answers = serializers.IntegerField()
    submitted_at = serializers.DateTimeField()
    notice = serializers.CharField(help_text="How a tutorial or test went, or what was not saved")
    feedback = FeedbackSerializer(many=True, help_text="After a tutorial only")


class HandoverSerializer(serializers.Serializer[Any]):
    url = serializers.URLField()
    method = serializers.CharField()
    values = serializers.DictField(child=serializers.CharField())
    code = serializers.CharField(help_text="To type in on the marketplace, if it takes one")


class TaskSerializer(serializers.Serializer[Any]):
    marketplace = serializers.CharField()
    state = serializers.ChoiceField(Task.State.values)
    pay = serializers.CharField()
    share_done = serializers.FloatField()
    is_cut_short = serializers.BooleanField()
    handover = HandoverSerializer(allow_null=True, help_text="The form that hands it in")


class ReportSerializer(serializers.Serializer[Any]):
    position = serializers.IntegerField(min_value=0)
    text = serializers.CharField(max_length=Report.MAX_LENGTH)


class RemarkSerializer(serializers.Serializer[Any]):
    position = serializers.IntegerField(min_value=0, default=0, help_text="The item in hand")
    text = serializers.CharField(max_length=Remark.MAX_LENGTH)


class EarningsSerializer(serializers.Serializer[Any]):
    currency = serializers.CharField()
    earned = serializers.DecimalField(None, 2, help_text="Less box bonuses that are not yet sure")
    paid = serializers.DecimalField(None, 2)
    words = serializers.CharField(help_text="Both, for the worker to read")


class ConsentSerializer(serializers.Serializer[Any]):
    version = serializers.IntegerField()
    text = serializers.CharField(read_only=True)
    notice = serializers.CharField(read_only=True)
    contact = serializers.CharField(read_only=True)
    is_accepted = serializers.BooleanField(read_only=True)
    has_taken_part = serializers.BooleanField(read_only=True, help_text="Under any version")
    has_withdrawn = serializers.BooleanField(read_only=True)
    removal = serializers.ChoiceField([each.value for each in Removal], read_only=True)


class WithdrawalSerializer(serializers.Serializer[Any]):
    remove_answers = serializers.BooleanField(default=False, help_text="A request to the curators")


class GoneSerializer(serializers.Serializer[Any]):
    position = serializers.IntegerField()
    reason = serializers.ChoiceField([reason.value for reason in Reason])


class LeaseStateSerializer(serializers.Serializer[Any]):
    state = serializers.ChoiceField(Page.State.values)
    gone = GoneSerializer(many=True, help_text="Items that have left the page")


class CauseSerializer(serializers.Serializer[Any]):
    position = serializers.IntegerField()
    cause = serializers.CharField()


class RefusalSerializer(serializers.Serializer[Any]):
    detail = serializers.CharField(
        required=False, help_text="If the body is malformed, its wrong fields are named instead"
    )
    causes = CauseSerializer(many=True, required=False)
