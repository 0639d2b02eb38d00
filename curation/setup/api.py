"""The study through the API. A change without `seen` only shows what it would do."""

import hashlib
from dataclasses import replace
from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.instructions.examples import copy_examples
from common.errors import Outdated, Refusal
from curation.common.api import FileView, ProjectView, id_field
from curation.setup import saving, sources
from curation.study import changes
from curation.study.serializers import (
    StudyChangeSerializer,
    StudyProposalSerializer,
    StudySerializer,
    trial_reply,
)
from curation.study.views import study_download
from datasets.models import Project
from datasets.projects import pilots
from datasets.projects.studies import load_study
from datasets.study.files import amended, parse_study, study_toml, under_preset
from datasets.study.taxonomy import Study


class PilotSerializer(serializers.Serializer[Any]):
    images = id_field(allow_null=True, help_text="How many are drawn at random. Null for all")
    subsets = serializers.ListField(
        child=serializers.CharField(), read_only=True, help_text="The crowd is kept to these"
    )
    waiting_labels = serializers.ListField(child=serializers.CharField(), read_only=True)


@extend_schema(tags=["study"])
class StudyView(ProjectView):
    @extend_schema(responses=StudySerializer)
    def get(self, request: Request, slug: str) -> Response:
        """Its rules and labels."""
        stored = {"revision": self.project.study_revision, "study": load_study(self.project)}
        return Response(StudySerializer(stored).data)

    @extend_schema(
        request=StudyChangeSerializer,
        responses={200: StudyProposalSerializer, 202: StudyProposalSerializer},
    )
    def post(self, request: Request, slug: str) -> Response:
        """See what a change would do. Send it again with the reply's `seen` to make it."""
        asked, project = self.exact_body(StudyChangeSerializer), self.project
        revision, source = project.study_revision, self._source(asked)
        study = _changed(project, source, asked)
        seal, differences = _seal(project, study), changes.differences(project, study)
        is_confirmed = "seen" in asked
        is_as_seen = asked.get("revision", revision) == revision and asked.get("seen", seal) == seal
        # With no difference left, a confirmation that is sent twice is no conflict.
        if differences and not is_as_seen:
            raise Outdated("The study, or your change, is not as you saw it. Look at it again.")
        preview = None
        if is_confirmed and differences:
            saving.save_confirmed(project, study, seen_revision=revision, examples_from=source)
        elif is_confirmed and source:
            copy_examples(source, project)
        elif differences:
            preview = changes.propose(project, study).preview
        return trial_reply(
            self,
            StudyProposalSerializer,
            preview,
            applied=is_confirmed,
            seen=seal,
            revision=project.study_revision,
            differences=differences,
        )

    def _source(self, asked: dict[str, Any]) -> Project | None:
        if "copy_from" not in asked:
            return None
        if "toml" in asked:
            raise Refusal("Give either `toml` or `copy_from`.")
        if source := sources.copyable(self.user, self.project).filter(slug=asked["copy_from"]):
            return source[0]
        raise Refusal(f"You curate no other project “{asked['copy_from'][:100]}”.")


class StudyFileView(FileView):
    @extend_schema(tags=["study"], responses={(200, "application/toml"): bytes})
    def get(self, request: Request, slug: str) -> HttpResponse:
        """The study as a file."""
        return study_download(self.project)


@extend_schema(tags=["study"])
class PilotView(ProjectView):
    serializer_class = PilotSerializer

    def get(self, request: Request, slug: str) -> Response:
        """The part of the images and labels that the study is kept to for now."""
        return _describe_pilot(self.project)

    def put(self, request: Request, slug: str) -> Response:
        """Begin with some images, drawn at random. A larger pilot holds each smaller one."""
        saving.begin(self.project, pilot_size=self.body(PilotSerializer)["images"])
        return _describe_pilot(self.project)


class OpenTheRestView(ProjectView):
    @extend_schema(tags=["study"], request=None, responses=PilotSerializer)
    def post(self, request: Request, slug: str) -> Response:
        """Ask about every image and label. A running campaign recruits again, within its budget."""
        pilots.open_the_rest(self.project)
        return _describe_pilot(self.project)


def _changed(project: Project, source: Project | None, asked: dict[str, Any]) -> Study:
    text = study_toml(load_study(source)) if source else asked.get("toml")
    study = parse_study(text, "The study file") if text else load_study(project)
    if "preset" in asked:
        study = under_preset(study, asked["preset"])
    study = amended(study, asked.get("rules", {}))
    return replace(study, materials=asked.get("materials", study.materials))


def _seal(project: Project, study: Study) -> str:
    """Stands for this change to this revision."""
    named = (project.pk, project.study_revision, study.rules.model_dump(), study.materials)
    return hashlib.sha256(ascii(named).encode()).hexdigest()[:16]


def _describe_pilot(project: Project) -> Response:
    pilot = {
        "images": pilots.size_of(project),
        "subsets": [saved.name for saved in pilots.only_subsets(project)],
        "waiting_labels": [label.name for label in pilots.waiting_labels(project)],
    }
    return Response(PilotSerializer(pilot).data)
