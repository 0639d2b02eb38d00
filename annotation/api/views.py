"""The API behind the worker pages."""

from typing import cast

from django.http import Http404
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotation import leasing, progress, submitting
from annotation.api import serializers
from annotation.api.authentication import WorkerTokenAuthentication
from annotation.models import Assignment, Worker
from annotation.stages import STAGES
from jobs.errors import Refusal


class WorkerView(APIView):
    authentication_classes = [WorkerTokenAuthentication]
    permission_classes = []

    @property
    def worker(self) -> Worker:
        return cast(Worker, self.request.auth)


class StagesView(WorkerView):
    @extend_schema(responses=serializers.StageProgressSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The stages, with this worker's progress in each."""
        stages = progress.worker_progress(self.worker)
        return Response(serializers.StageProgressSerializer(stages, many=True).data)


class LeaseView(WorkerView):
    @extend_schema(
        request=serializers.LeaseRequestSerializer,
        responses={200: serializers.PageSerializer, 204: None, 403: serializers.RefusalSerializer},
    )
    def post(self, request: Request) -> Response:
        """Lease a page, or get back the one already held. 204 means that there is no work now."""
        asked = serializers.LeaseRequestSerializer(data=request.data)
        asked.is_valid(raise_exception=True)
        stage, after = STAGES[asked.validated_data["stage"]], asked.validated_data.get("after")
        try:
            page = leasing.lease_page(self.worker, stage, after=after)
        except Refusal as refusal:
            return Response({"detail": str(refusal)}, status.HTTP_403_FORBIDDEN)
        if page is None:
            return Response(status=status.HTTP_204_NO_CONTENT)
        return Response(serializers.PageSerializer(page).data)


class RenewView(WorkerView):
    @extend_schema(request=None, responses=serializers.LeaseStateSerializer)
    def post(self, request: Request, page_id: int) -> Response:
        """Keep a page's slots. A lapsed page has lost them, but can still be submitted."""
        page = get_object_or_404(self.worker.assignments, pk=page_id)
        return Response({"state": leasing.renew_lease(page)})


class ReleaseView(WorkerView):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, page_id: int) -> Response:
        """Give a page's slots back at once."""
        page = get_object_or_404(self.worker.assignments, pk=page_id)
        leasing.release_pages(Assignment.objects.filter(pk=page.pk))
        return Response(status=status.HTTP_204_NO_CONTENT)


class SubmitView(WorkerView):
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
        sent = serializers.SubmissionSerializer(data=request.data)
        sent.is_valid(raise_exception=True)
        answers = [submitting.Submitted(**answer) for answer in sent.validated_data["answers"]]
        try:
            page = submitting.submit_page(self.worker, page_id, answers)
        except Assignment.DoesNotExist:
            raise Http404 from None
        except submitting.BadAnswers as bad:
            causes = [{"position": at, "cause": cause} for at, cause in bad.causes.items()]
            return Response({"detail": str(bad), "causes": causes}, status.HTTP_400_BAD_REQUEST)
        except submitting.AlreadySubmitted as refusal:
            return Response({"detail": str(refusal)}, status.HTTP_409_CONFLICT)
        return Response(serializers.ReceiptSerializer(page).data)
