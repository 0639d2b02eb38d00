"""Training in this process, for the command line. The Models page shows it like any other run."""

from typing import Any

from common.errors import GPU_IS_FULL, Refusal
from common.progress import PhasedProgress
from datasets.models import Project
from jobs import running, sweeping
from jobs.models import Job
from ml.background import model_jobs
from ml.kinds import MODEL_KINDS
from ml.models import ModelVersion
from ml.training import runs, versions


def begin(project: Project, kind: str, *, is_fresh: bool, **options: Any) -> ModelVersion:
    """A new version or, if the last was stopped midway and is asked for again, that one."""
    last = versions.versions_of(project, kind).first()
    if last and last.job and sweeping.end_if_orphaned(last.job):
        last.job.refresh_from_db()
    if last and not is_fresh and last.settings and _was_stopped(last):
        options["method"] = options["method"] or MODEL_KINDS[kind].default_method(project)
        asked = {name: value for name, value in options.items() if value is not None}
        if all(getattr(last, name) == value for name, value in asked.items()):
            return model_jobs.resume_training(last, is_queued=False)
    return model_jobs.start_training(project, kind, is_queued=False, **options)


def _was_stopped(version: ModelVersion) -> bool:
    lacked_memory = version.job is not None and version.job.error == GPU_IS_FULL
    return version.state == Job.State.CANCELLED or lacked_memory


def train(version: ModelVersion, show: PhasedProgress) -> None:
    assert version.job
    try:
        with running.attempting(version.job) as attempt:
            note = model_jobs.noting_phases(version, attempt.progress)

            def progress(phase: str, done: int, total: int) -> None:
                note(phase, done, total)
                show(phase, done, total)

            runs.train(version, progress)
    except running.Stopped:
        raise Refusal(f"{version} was cancelled, or taken over by the running site.") from None
