"""A project with a row of nearly every kind."""

from dataclasses import asdict

from PIL import Image

from annotation.instructions import examples
from annotation.workers import invitations, remarks
from common.progress import no_progress
from curation.common.access import Access
from curation.exports import orders
from curation.imports import background
from curation.members import membership
from curation.releases import making
from curation.review import decisions
from curation.study.previews import preview_job
from datasets.images.files import store_file, store_image
from datasets.importers.base import ImportReport
from datasets.labels.history import Decider
from datasets.projects import lifecycle, saved_subsets
from jobs.models import Job
from ml.models import MaterialMap
from tests.support.gold import region_gold
from tests.support.markets import start_campaign
from tests.support.models import ready_version
from tests.support.pictures import save_picture
from tests.support.study import (
    answer,
    change_study,
    label,
    make_region,
)


def run_here(kind, job):
    """With no heartbeat, whose own connection would not see this test's rows."""
    result = kind.work(job, no_progress)
    Job.objects.filter(pk=job.pk).update(state="done", result=result)


def fill_project(solo, tmp_path):
    """Returns something that exists, for each placeholder of an address."""
    operator, region = lifecycle.operator(), make_region(solo)
    store_image(save_picture(tmp_path / "a.png", (800, 600)), region.image.sha256)
    store_image(save_picture(tmp_path / "b.png", (80, 60)), "2")
    campaign = start_campaign(solo, "invitations", stage="fine")
    label(solo, "natural wood")
    worker, version = solo.workers.first(), ready_version(solo)
    store_file(tmp_path / "b.png", version.weights_name)
    material_map = MaterialMap.objects.create(image=region.image, version=version)
    Image.new("L", (8, 6)).save(tmp_path / "map.png")
    store_file(tmp_path / "map.png", material_map.file_name)

    job = orders.start_export(solo, orders.Order("csv", access=Access.PUBLIC))
    run_here(orders.export_job, job)
    release = making.start_release(solo, making.Choices("v1"))
    run_here(making.release_job, release.job)
    solo.releases.update(is_published=True)
    imported = background.start_with_paintings(solo)
    Job.objects.filter(pk=imported.pk).update(state="done", result=asdict(ImportReport()))
    solo.images.update(imported_in=solo.imports.create(job_id=imported.pk))
    membership.invite(solo, "viewer", "", owner=operator)

    solo.images.create(sha256="2", source_name="2.jpg", width=800, height=600, split="train")
    change_study(solo, presence={"votes": 2, "threshold": 1})
    by_curator = answer(
        solo, "presence", [None, {"present": True}], invitations.curator_as_worker(solo, operator)
    )
    example = examples.add(solo, region.material, tmp_path / "b.png", is_right=True, why="Grain.")
    remarks.make_remark(worker.pages.first(), 0, "Does bark count?")
    return {
        "slug": "solo",
        "key": example.key,
        "subset_id": saved_subsets.save(solo, "Lutes", solo.images.all()).pk,
        "image_id": region.image_id,
        "image_ids": f"{region.image_id}-{region.image_id}",
        "material_id": region.material_id,
        "region_id": region.pk,
        "worker_id": worker.pk,
        "job_id": job.pk,
        "preview_id": preview_job.start(solo.pk, "Trying", worker_id=solo.workers.first().pk).pk,
        "answer_id": by_curator.answers.get().pk,
        "question_id": solo.questions.filter(stage="presence").first().pk,
        "gold_id": region_gold("clicks", region).pk,
        "report_id": worker.reports.create(image=region.image, text="Dark").pk,
        "version_id": version.pk,
        "campaign_id": campaign.pk,
        "task_id": campaign.tasks.get().pk,
        "payment_id": campaign.payments.get().pk,
        "decision_id": decisions.relabel(
            Decider(solo, operator), [region.pk], region.material, None
        ).pk,
        "member_id": solo.members.get().pk,
        "invitation_id": solo.invitations.get().pk,
        "import_id": imported.pk,
        "imported_id": solo.imports.get().pk,
        "experiment_id": solo.experiments.create(
            stage="brush", title="A", prompt="B", workers=1
        ).pk,
        "cue_id": region.cues.create(
            version=version,
            label=region.material.fine_labels.first(),
            box_xyxy=region.box_xyxy,
            evidence=[[0, 1]],
        ).pk,
        "stage": "presence",
        "model": version.kind,
        "number": version.number,
        "picture": "heat",
        "file_name": "dataset.zip",
        "position": 0,
        "which": 0,
    }
