from celery import shared_task

from annotation import pipeline, timers
from annotation.campaigns import rounds
from annotation.learning import fits
from annotation.questions import slots
from datasets.models import Project
from jobs.waking import wake


@shared_task
def advance(project_id: int) -> None:
    # A batch at a time, then to the back of the queue, so that other projects get a turn.
    if pipeline.advance_one_batch(Project.objects.get(pk=project_id)):
        wake(advance, project_id)
    if project_id in fits.projects_owed():
        wake(learn, project_id)


@shared_task
def learn(project_id: int) -> None:
    fits.learn_if_due(Project.objects.get(pk=project_id))


@shared_task
def run_round(campaign_id: int) -> None:
    rounds.run_round(campaign_id)


@shared_task
def sweep() -> None:
    timers.pull_back_timers()
    slots.expire_leases()
    for campaign in rounds.campaigns_due():
        wake(run_round, campaign.pk, queue="market")
    for project in pipeline.projects_behind():
        wake(advance, project.pk)
    for project_id in fits.projects_owed():
        wake(learn, project_id)
