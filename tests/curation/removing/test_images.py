"""What goes with an image, and what does not."""

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection

from annotation.models import Gold
from common.errors import Refusal
from curation.common.remembering import counted
from curation.exports import orders
from curation.releases import making
from curation.removing import finishing, starting
from curation.removing.effects import survey
from curation.removing.targets import Target
from curation.review import decisions
from datasets.images.files import stimulus_name
from datasets.labels import history
from datasets.labels.history import Decider
from datasets.models import Image, Maker, Project, Region
from datasets.projects import lifecycle
from jobs.models import Job
from ml.background import model_jobs
from ml.data import examples
from tests.support.experiments import choose, open_experiment
from tests.support.gold import do_page, make_gold_project, standing
from tests.support.removing import begin, is_stored, named, names_in, remove, row_counts
from tests.support.study import add_region, answer, make_project, new_worker
from tests.support.whole_site import fill_project, run_here

MODELS = {
    "images": "Image",
    "presence": "Presence",
    "regions": "Region",
    "answers": "Answer",
    "changes": "Change",
    "gold": "Gold",
    "trials": "Trial",
    "maps": "MaterialMap",
    "reports": "Report",
}


def test_the_preview_counts_just_what_then_goes(solo, tmp_path):
    fill_project(solo, tmp_path)
    open_experiment(solo, "comparison")
    image = solo.images.get(source_name="0.jpg")
    stimulus = stimulus_name(image.sha256, solo.experiments.last().trials.get().stimuli[0])
    default_storage.save(stimulus, ContentFile(b"x"))
    # So its own files stay, and only those that are this project's go.
    make_project("paper").images.update(sha256=image.sha256)
    files = [
        stimulus,
        image.material_map.file_name,
        orders.export_job.jobs(solo.pk).get().result["file"],
    ]
    before, preview = row_counts(), survey(named(solo, "0.jpg"))
    assert before == row_counts()

    assert remove(named(solo, "0.jpg")) == preview

    after = row_counts()
    gone = {kind: before[model] - after[model] for kind, model in MODELS.items()}
    assert gone == {kind: preview.going[kind] for kind in MODELS}
    assert all(gone.values())
    assert (after["Cue"], after["Decision"], preview.going["exports"]) == (0, 0, 1)
    assert not any(map(is_stored, files))
    kept = ("Release", "Payment", "Task", "Worker", "Page", "ModelVersion")
    assert [after[model] for model in kept] == [before[model] for model in kept]
    assert names_in(solo) == ["2.jpg"]


def test_nothing_is_removed_once_more_would_go_than_was_shown(db):
    project = make_project("solo", images=2)
    seen = survey(named(project, "0.jpg")).seen
    answer(project, "presence", {"present": True})
    for target in named(project, "0.jpg"), named(project, "1.jpg"), Target.of_project(project):
        with pytest.raises(starting.Outdated):
            starting.start(target, seen=seen, curator=lifecycle.operator())
    assert project.images.count() == 2


@pytest.mark.parametrize(
    ("mention", "meant"),
    [("a/x.jpg", 0), ("b/X", 1), ("z.jpg", 2), ("Z", 2), ("folder/z.jpg", 2), ("copy.jpg", 2)],
)
def test_an_image_is_named_as_a_table_would_name_it(db, mention, meant):
    project = make_project("solo", images=3)
    images = list(project.images.order_by("id"))
    for image, name in zip(images, ["a/x.jpg", "b/x.jpg", "z.jpg"], strict=True):
        project.images.filter(pk=image.pk).update(source_name=name)
    images[2].aliases.create(name="copy.jpg")
    assert list(named(project, mention).images) == [images[meant]]


def test_a_name_that_could_mean_two_is_refused_with_both(db):
    project = make_project("solo", images=2)
    project.images.update(source_name="x.jpg")
    first, second = project.images.order_by("id")
    with pytest.raises(Refusal, match=rf"x.jpg \(id:{first.pk}\); x.jpg \(id:{second.pk}\)"):
        named(project, "x.jpg")
    with pytest.raises(Refusal, match=r"no image “y\.jpg”"):
        named(project, f"id:{first.pk}", "y.jpg")
    assert list(named(project, f"id:{second.pk}").images) == [second]


def test_a_worker_suspended_for_removed_gold_is_reinstated(db):
    project = make_gold_project(images=60, yes=8, no=8, quality={"gold_rate": 0.5})
    worker = new_worker(project, ["presence"])
    do_page(worker, mistakes=99)
    assert standing(worker).state == "suspended"

    remove(Target.of_images(project, project.images.filter(source_name__startswith="gold")))

    assert (standing(worker).state, standing(worker).record) == ("candidate", {})
    assert not Gold.objects.exists()


def test_a_decision_about_several_images_can_still_be_undone_for_the_rest(db):
    project, operator = make_project("solo", images=2), lifecycle.operator()
    going, staying = (add_region(image) for image in project.images.order_by("id"))
    by = Decider(project, operator)
    label = going.material.fine_labels.first()
    history.undo(decisions.relabel(by, [going.pk], going.material, label), curator=operator)
    both = decisions.relabel(by, [going.pk, staying.pk], going.material, label)

    remove(named(project, "0.jpg"))

    assert list(project.decisions.all()) == [both]
    history.undo(both, curator=operator)
    assert Region.objects.get().fine_label is None


def test_those_that_looked_like_a_removed_image_are_compared_with_each_other(db):
    project = make_project("solo", images=3)
    first, second, third = project.images.order_by("id")
    project.images.update(likeness="ab" * 18)
    project.images.exclude(pk=first.pk).update(looks_like=first, likeness_reviewed=True)
    remove(named(project, "0.jpg"))
    links = project.images.order_by("id").values_list("id", "looks_like", "likeness_reviewed")
    assert list(links) == [(second.pk, None, False), (third.pk, second.pk, False)]


def test_remembered_figures_do_not_outlast_it(db, monkeypatch):
    monkeypatch.setattr(Project, "LARGE_FROM_IMAGES", 1)
    project = make_project("solo", images=3)
    assert counted(project, project.images.all()) == 3
    remove(named(project, "0.jpg"))
    assert counted(project, project.images.all()) == 2


def test_running_work_that_may_hold_it_starts_again(db):
    project = make_project("solo", images=2)
    export = orders.export_job.start_in_foreground(project.pk, "Export")
    training = model_jobs.train_job.start_in_foreground(project.pk, "Training")
    version = project.model_versions.create(
        kind="detector",
        number=1,
        maker=Maker.named("detector v1"),
        last_region_id=0,
        job=training,
        settings={"steps": 1},
    )
    default_storage.save(lessons := version.data_name, ContentFile(b"x"))
    project.images.filter(source_name="1.jpg").update(split="val")

    assert remove(named(project, "1.jpg")).jobs_restarted == 1
    states = Job.objects.filter(pk__in=[export.pk, training.pk]).order_by("id")
    assert list(states.values_list("state", "attempt_token")) == [
        ("queued", None),
        ("running", training.attempt_token),
    ]

    assert remove(named(project, "0.jpg")).jobs_restarted == 1
    version.refresh_from_db()
    assert (version.job.state, version.settings, is_stored(lessons)) == ("queued", {}, False)


def test_a_removal_that_was_cut_off_is_taken_up_again(db, monkeypatch):
    monkeypatch.setattr(finishing, "IMAGES_PER_BATCH", 2)
    project = make_project("solo", images=6)
    begin(named(project, *(f"{number}.jpg" for number in range(5))))
    assert project.images.count() == 4
    Job.objects.all().delete()

    finishing.sweep()
    finishing.remove_job.work(Job.objects.get(), lambda done, total: None)

    assert names_in(project) == ["5.jpg"]


def test_ids_are_not_given_again_after_a_restore(transactional_db):
    project = make_project("solo", images=2)
    last = project.images.latest("id")
    remove(named(project, last.source_name))
    # What restoring a backup leaves.
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence")
        for statement in connection.ops.sequence_reset_sql(no_style(), [Image]):
            cursor.execute(statement)
    call_command("migrate", verbosity=0)
    assert project.images.create(sha256="new", width=1, height=1).pk > last.pk


def test_the_pages_and_the_next_release_do_without_it(solo, tmp_path, client):
    fill_project(solo, tmp_path)
    experiments = [open_experiment(solo, stage, title=stage) for stage in ("brush", "comparison")]
    choose(solo, lambda item: "A")
    remove(named(solo, "0.jpg"))

    client.force_login(lifecycle.operator())
    pages = ["", "gold", "agreement", "review", "flags", "statistics", "models", "workers"]
    paths = [f"/p/solo/{page}" for page in pages]
    paths += [f"/p/solo/workers/{worker.pk}" for worker in solo.workers.all()]
    paths += [row.get_absolute_url() for row in (*experiments, *solo.model_versions.all())]
    assert {client.get(path).status_code for path in paths} == {200}
    solo.images.update(width=80, height=60)
    release = making.start_release(solo, making.Choices("v2"))
    run_here(making.release_job, release.job)
    changes = solo.releases.get(name="v2").changes
    assert (changes["images"]["removed"], changes["regions"]) == (1, {"removed": 1})


def test_what_a_model_learnt_from_is_read_without_it(db):
    project = make_project("solo", images=2)
    lessons = examples.read_examples(project.images.all(), Region.objects.none(), [])
    remove(named(project, "0.jpg"))
    assert examples.still_here(lessons, project) == lessons[1:]
