"""Runs campaigns against the stand-ins, and plays their workers over HTTP."""

import re
from datetime import timedelta
from decimal import Decimal

from django.apps import apps
from django.db.models import DateTimeField, F
from django.test import Client

from annotation.campaigns import rounds, steering
from annotation.models import Campaign, Page
from annotation.pipeline import catch_up
from benchmarks.faults.books import paid_here as paid_here
from benchmarks.faults.books import paid_there as paid_there
from benchmarks.stand_ins.sides import SITE, MTurkSide, ProlificSide
from datasets.projects import lifecycle
from tests.support.gold import truths
from tests.support.study import make_project

YES = {"present": True}


SIDES = {side.name: side for side in (MTurkSide, ProlificSide)}


class Sitting:
    """One worker's browser at one task."""

    def __init__(self, side, number):
        self.side, self.worker_id = side, side.worker_id(number)
        self.id, self.url = side.accept(self.worker_id)

    def arrive(self, url=None):
        reply = Client().get((url or self.url).removeprefix(SITE))
        if token := re.search(r'data-token="([^"]+)"', reply.text):
            self.token = token[1]
            self.client = Client(headers={"Authorization": f"Bearer {self.token}"})
            self.stage = self.get("stages")[0]["name"]
            self.post("consent", {"version": self.get("consent")["version"]})
        return reply

    def get(self, path):
        return self.client.get(f"/api/work/{path}").json()

    def post(self, path, body=None):
        return self.client.post(f"/api/work/{path}", body or {}, "application/json")

    def lease(self):
        reply = self.post("pages", {"stage": self.stage})
        assert reply.status_code in (200, 204), reply.text
        return reply.json() if reply.content else None

    def answer(self, page, content=YES, *, count=None):
        """`content` may be a function of the page and the position."""
        answers = [
            {"position": at, "content": content(page, at) if callable(content) else content}
            for at in range(len(page["items"]) if count is None else count)
        ]
        assert self.post(f"pages/{page['id']}/submit", {"answers": answers}).status_code == 200

    def work(self, content=YES, *, url=None):
        assert self.arrive(url).status_code == 200
        while page := self.lease():
            self.answer(page, content)
        return self

    def hand_in(self):
        self.side.hand_in(self.id, self.get("task")["handover"]["values"])
        return self

    def give_back(self):
        self.side.server.give_back(self.id)


def one_vote_project(images, page_size=2):
    return make_project("solo", images=images, presence={"page_size": page_size})


def on_gold(*, is_right):
    """Content for `Task.answer`."""

    def content(page, position):
        truth = truths(Page.objects.get(pk=page["id"]))[position]
        return {"present": bool(truth) == is_right}

    return content


def draft_campaign(project, marketplace, *, stage="presence", **terms):
    money = {"reward": "1.00", "budget": "100.00", "wage_floor": "9.00", "box_bonus": "0.00"}
    terms |= {name: Decimal(terms.get(name, usual)) for name, usual in money.items()}
    usual = {"title": "Find the wood", "currency": "EUR", "accepts_one_vote": True}
    return Campaign(project=project, stage=stage, marketplace=marketplace, **usual | terms)


def start_campaign(project, marketplace, *, is_pilot=False, **terms):
    campaign = steering.start(draft_campaign(project, marketplace, **terms), curator=curator())
    Campaign.objects.filter(pk=campaign.pk).update(is_pilot=is_pilot)
    return run_rounds(campaign)


def run_rounds(campaign, count=1):
    for _ in range(count):
        Campaign.objects.filter(pk=campaign.pk, due_at__isnull=False).update(
            due_at=F("due_at") - rounds.INTERVAL
        )
        rounds.run_round(campaign.pk)
        catch_up(campaign.project)
        campaign.refresh_from_db()
        assert campaign.trouble != rounds.FAULT
    return campaign


def pass_time(side=None, **duration):
    """Everything that happened here moves into the past, and the stand-in's clock on."""
    delta = timedelta(**duration)
    for model in apps.get_app_config("annotation").get_models():
        names = [field.name for field in model._meta.fields if isinstance(field, DateTimeField)]
        if names:
            model.objects.update(**{name: F(name) - delta for name in names})
    if side:
        side.server.advance(delta)


def curator():
    return lifecycle.operator()


def members(side, campaign, group):
    return side.group_members(campaign.remote_ids[group])


def states(rows):
    return list(rows.order_by("id").values_list("state", flat=True))
