"""The API behind the worker pages."""

from dataclasses import asdict
from functools import cache
from typing import Any, cast

from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.authentication import BaseAuthentication
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer
from rest_framework.views import APIView

from annotation.campaigns import task_progress
from annotation.models import Page, Task, Worker
from annotation.pages import earnings, gone_items, leases, outlines, progress, submissions
from annotation.quality import admission, standing
from annotation.questions import slots
from annotation.stages import STAGES, stages_of
from annotation.web import serializers
from annotation.web.authentication import Caller, WorkerTokenAuthentication
from annotation.workers import consent, remarks, reports
from common.errors import Refusal

REFUSAL_STATUSES: dict[type[Refusal], int] = {
    admission.Closed: status.HTTP_403_FORBIDDEN,
    submissions.AlreadySubmitted: status.HTTP_409_CONFLICT,
    outlines.TooOften: status.HTTP_429_TOO_MANY_REQUESTS,
}


@cache
def _shared(serializer_class: type[Serializer[Any]]) -> Serializer[Any]:
    """Making one copies all its fields. One that is given no data of its own holds no state."""
    return serializer_class()


def _lease_state(page: Page, state: str) -> Response:
    gone = {} if state == Page.State.SUBMITTED else gone_items.find(page)
    listed = [{"position": position, "reason": reason} for position, reason in gone.items()]
    return Response({"state": state, "gone": listed})


class OnlyJson(BaseContentNegotiation):
    """There is nothing to negotiate, and reading the headers for it is slow."""

    def select_parser(self, request: Request, parsers: Any) -> Any:
        return parsers[0]

    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


class WorkerView(APIView):
    content_negotiation_class = OnlyJson
    authentication_classes = [WorkerTokenAuthentication]
    permission_classes = []

    @property
    def worker(self) -> Worker:
        return cast(Caller, self.request.auth).worker

    @property
    def task(self) -> Task | None:
        return cast(Caller, self.request.auth).task

    @property
    def pages(self) -> QuerySet[Page]:
        return (self.task.pages if self.task else self.worker.pages).all()

    def parse(self, serializer_class: type[Serializer[Any]]) -> dict[str, Any]:
        return dict(_shared(serializer_class).run_validation(self.request.data))

    def handle_exception(self, exc: Exception) -> Response:
        if not isinstance(exc, Refusal):
            return super().handle_exception(exc)
        body: dict[str, Any] = {"detail": str(exc)}
        if isinstance(exc, submissions.BadAnswers):
            body["causes"] = [{"position": at, "cause": why} for at, why in exc.causes.items()]
        fitting = (code for kind, code in REFUSAL_STATUSES.items() if isinstance(exc, kind))
        return Response(body, next(fitting, status.HTTP_400_BAD_REQUEST))


class TurnView(WorkerView):
    """One transaction, in which reading the caller also takes their lock. It spares a statement."""

    def get_authenticators(self) -> list[BaseAuthentication]:
        return [WorkerTokenAuthentication(locks=True)]

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        # Read now, so that no lock waits for a slow connection.
        _ = request.body
        with transaction.atomic():
            return super().dispatch(request, *args, **kwargs)

    def handle_exception(self, exc: Exception) -> Response:
        # A worker who is turned away gives their pages back. Any other refusal stores nothing.
        if not isinstance(exc, admission.Closed):
            transaction.set_rollback(True)
        return super().handle_exception(exc)


class StagesView(WorkerView):
    @extend_schema(responses=serializers.StageProgressSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The stages, with this worker's progress in each."""
        task, project = self.task, self.worker.project
        theirs = [STAGES[task.campaign.stage]] if task else stages_of(project)
        shown = _shared(serializers.StageProgressSerializer).to_representation
        return Response(list(map(shown, progress.worker_progress(self.worker, theirs))))


class LeaseView(TurnView):
    @extend_schema(
        request=serializers.LeaseRequestSerializer,
        responses={200: serializers.PageSerializer, 204: None, 403: serializers.RefusalSerializer},
    )
    def post(self, request: Request) -> Response:
        """Lease a page, or get back the one already held. 204 means that there is no work now."""
        asked = self.parse(serializers.LeaseRequestSerializer)
        stage = STAGES[asked["stage"]]
        if self.task and stage.name != self.task.campaign.stage:
            raise admission.Closed(f"{stage.title} is no part of this task.")
        if asked["with_skipped"]:
            leases.bring_back_skipped(self.worker, stage)
        page = leases.lease_page(self.worker, stage, after=asked.get("after"), task=self.task)
        if page is None:
            return Response(status=status.HTTP_204_NO_CONTENT)
        outlines.encode_ahead(page, is_next="after" in asked)
        shown = _shared(serializers.PageSerializer).to_representation(page)
        if page.kind == Page.Kind.TEST:
            theirs = standing.standing_of(self.worker, stage)
            shown["test"] = asdict(standing.progress_in_test(theirs, self.worker.project.rules))
        return Response(shown)


class PageStateView(WorkerView):
    @extend_schema(responses=serializers.LeaseStateSerializer)
    def get(self, request: Request, page_id: int) -> Response:
        """What has become of a page. Asking does not extend its lease."""
        page = get_object_or_404(self.pages.defer("items"), pk=page_id)
        return _lease_state(page, page.state)


class RenewView(WorkerView):
    @extend_schema(request=None, responses=serializers.LeaseStateSerializer)
    def post(self, request: Request, page_id: int) -> Response:
        """Keep a page's slots. A lapsed page has lost them, but can still be submitted."""
        page = get_object_or_404(self.pages, pk=page_id)
        return _lease_state(page, leases.renew_lease(page))


class ReleaseView(WorkerView):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, page_id: int) -> Response:
        """Give a page's slots back at once."""
        page = get_object_or_404(self.pages, pk=page_id)
        slots.release_pages(Page.objects.filter(pk=page.pk))
        return Response(status=status.HTTP_204_NO_CONTENT)


class SubmitView(TurnView):
    @extend_schema(
        request=serializers.SubmissionSerializer,
        responses={
            200: serializers.ReceiptSerializer,
            400: serializers.RefusalSerializer,
            409: serializers.RefusalSerializer,
        },
    )
    def post(self, request: Request, page_id: int) -> Response:
        """Save a page's answers. Sending the same answers again returns the first receipt."""
        sent = self.parse(serializers.SubmissionSerializer)
        answers = [submissions.Submitted(**answer) for answer in sent["answers"]]
        if self.task or page_id > serializers.MAX_ID:
            get_object_or_404(self.pages.only("id"), pk=page_id)
        try:
            page = submissions.submit_page(self.worker, page_id, answers)
        except Page.DoesNotExist:
            raise Http404 from None
        return Response(_shared(serializers.ReceiptSerializer).to_representation(page))


class OutlinePreviewView(WorkerView):
    @extend_schema(
        request=serializers.OutlineRequestSerializer, responses=serializers.ShownOutlineSerializer
    )
    def post(self, request: Request, page_id: int) -> Response:
        """The outline of an instance, on an item that has an `outline_key`. It stores nothing."""
        page = get_object_or_404(self.pages, pk=page_id)
        return Response(outlines.preview(page, **self.parse(serializers.OutlineRequestSerializer)))


class ReportView(WorkerView):
    @extend_schema(request=serializers.ReportSerializer, responses={204: None})
    def post(self, request: Request, page_id: int) -> Response:
        """Report a problem with an item's image. It leaves every page of this worker's."""
        page = get_object_or_404(self.pages, pk=page_id)
        reports.report_image(page, **self.parse(serializers.ReportSerializer))
        return Response(status=status.HTTP_204_NO_CONTENT)


class RemarkView(WorkerView):
    @extend_schema(request=serializers.RemarkSerializer, responses={204: None})
    def post(self, request: Request, page_id: int) -> Response:
        """Tell the curators that an instruction on this page is unclear."""
        page = get_object_or_404(self.pages, pk=page_id)
        remarks.make_remark(page, **self.parse(serializers.RemarkSerializer))
        return Response(status=status.HTTP_204_NO_CONTENT)


class EarningsView(WorkerView):
    @extend_schema(responses=serializers.EarningsSerializer(many=True))
    def get(self, request: Request) -> Response:
        """What this worker has earned in the project, in each currency."""
        theirs = earnings.earnings_of(self.worker, self.task)
        return Response(serializers.EarningsSerializer(cast(Any, theirs), many=True).data)


class TaskView(WorkerView):
    @extend_schema(responses=serializers.TaskSerializer)
    def get(self, request: Request) -> Response:
        """How far a marketplace's task has come and, once it is saved, how to hand it in."""
        if self.task is None:
            raise Http404
        return Response(serializers.TaskSerializer(task_progress.progress_of(self.task)).data)


class ConsentView(WorkerView):
    @extend_schema(responses=serializers.ConsentSerializer)
    def get(self, request: Request) -> Response:
        """The consent text. No page is leased until its current version is accepted."""
        worker = self.worker
        version = consent.current_version(worker.project)
        state = {
            "is_accepted": consent.is_current(worker, worker.project.rules),
            "has_taken_part": bool(worker.consent or worker.withdrawn_at),
            "has_withdrawn": worker.withdrawn_at is not None,
            "removal": consent.removal_of(worker),
        }
        return Response({"version": version.number, **version.document, **state})

    @extend_schema(request=serializers.ConsentSerializer, responses={204: None})
    def post(self, request: Request) -> Response:
        """Accept a version of the consent text."""
        consent.accept(self.worker, number=self.parse(serializers.ConsentSerializer)["version"])
        return Response(status=status.HTTP_204_NO_CONTENT)


class WithdrawView(WorkerView):
    @extend_schema(request=serializers.WithdrawalSerializer, responses={204: None})
    def post(self, request: Request) -> Response:
        """Take back consent and stop. Call it again to ask for removal later."""
        consent.withdraw(self.worker, **self.parse(serializers.WithdrawalSerializer))
        slots.release_pages(slots.held_pages(self.worker))
        if self.task:
            task_progress.end_if_out_of_work(self.task)
        return Response(status=status.HTTP_204_NO_CONTENT)
