"""Takes workers' names out of campaigns' logs and differences, and gives each row a key instead."""

import re
from typing import Any

from django.db import migrations

WORKER = "{worker}"
ABOUT_A_PAYMENT = r"^((?:Confirmed as paid|Confirmed as not paid|Cancelled): [^:]*? for )(.*)$"
ABOUT_A_TASK = re.compile(r"(Task \S* of )(\S+?)((?: is |: ).*)", re.DOTALL)


def take_names_out(apps: Any, schema_editor: Any) -> None:
    workers = apps.get_model("annotation", "Worker").objects
    events = apps.get_model("annotation", "CampaignEvent").objects
    for event in events.all():
        if not (parts := re.match(ABOUT_A_PAYMENT, event.what, re.DOTALL)):
            continue
        # A name may hold a full stop, so the longest that is a worker's is taken: "J. Li" over "J".
        start, rest = parts.groups()
        names = [rest[: stop.start()] for stop in re.finditer(r"\.( |$)", rest)]
        named = workers.filter(name__in=names, tasks__campaign=event.campaign_id).distinct()
        if worker := max(named, key=lambda each: len(each.name), default=None):
            event.what, event.worker_id = f"{start}{WORKER}.", worker.pk
            event.reason = rest.removeprefix(f"{worker.name}.").removeprefix(" ")
            event.save()

    differences = apps.get_model("annotation", "Difference")
    for campaign in apps.get_model("annotation", "Campaign").objects.exclude(differences=[]):
        known = workers.filter(
            project=campaign.project_id, marketplace=campaign.marketplace, erased_at=None
        )
        worker_ids, rows = dict(known.values_list("external_id", "id")), []
        for text in campaign.differences:
            rows.append(row := differences(campaign_id=campaign.pk, what=text))
            if parts := ABOUT_A_TASK.fullmatch(text):
                start, account, rest = parts.groups()
                row.what, row.worker_id = start + WORKER + rest, worker_ids.get(account)
                row.stranger_id = "" if row.worker_id else account
        differences.objects.bulk_create(rows)


def put_names_back(apps: Any, schema_editor: Any) -> None:
    events = apps.get_model("annotation", "CampaignEvent").objects
    for event in events.exclude(worker=None).select_related("worker"):
        what = f"{event.what.replace(WORKER, event.worker.name)} {event.reason}".rstrip()
        events.filter(pk=event.pk).update(what=what, worker=None, reason="")

    differences = apps.get_model("annotation", "Difference").objects
    for campaign in apps.get_model("annotation", "Campaign").objects.all():
        rows = differences.filter(campaign=campaign.pk).values_list(
            "what", "worker__name", "stranger_id"
        )
        campaign.differences = [what.replace(WORKER, name or other) for what, name, other in rows]
        campaign.save(update_fields=["differences"])
    differences.all().delete()


class Migration(migrations.Migration):
    dependencies = [("annotation", "0009_copy_drawn_boxes")]

    operations = [migrations.RunPython(take_names_out, put_names_back)]
