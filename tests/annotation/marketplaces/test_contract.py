"""The contract: every test here holds for each remote marketplace."""

from decimal import Decimal

import pytest
from django.test import Client

from annotation.campaigns import decisions, steering
from annotation.ledger import reconciling
from annotation.marketplaces import MARKETPLACES, mturk_client, prolific_client
from annotation.marketplaces.base import RemoteMarketplace, Unanswered
from annotation.models import Answer, Page, Question, Standing, Worker
from annotation.quality import standing
from annotation.stages import STAGES
from benchmarks.stand_ins import server
from benchmarks.stand_ins.server import Unavailable
from common.errors import Refusal
from tests.support.exports import export
from tests.support.gold import make_gold_project
from tests.support.markets import (
    SIDES,
    SITE,
    Sitting,
    curator,
    members,
    on_gold,
    one_vote_project,
    paid_here,
    paid_there,
    pass_time,
    run_rounds,
    start_campaign,
    states,
)
from tests.support.study import answer, make_project, presence_states


def test_every_remote_marketplace_has_a_stand_in():
    remote = {name for name, m in MARKETPLACES.items() if isinstance(m, RemoteMarketplace)}
    assert remote == set(SIDES)


def test_a_task_is_saved_then_submitted_then_approved_then_paid(side):
    project = one_vote_project(4)
    campaign = start_campaign(project, side.name, pages=2)
    assert (side.vacancies(), campaign.reserved) == (1, campaign.place_cost)

    task = Sitting(side, 1).work()
    assert states(run_rounds(campaign).tasks) == ["saved"]
    assert side.server.payments == []

    side.server.fail_next(side.approve, "throttle", times=3)
    task.hand_in()
    assert states(run_rounds(campaign).tasks) == ["approved"]
    assert (campaign.spent, campaign.reserved) == (0, campaign.place_cost)
    assert presence_states(project) == ["present"] * 4

    assert states(run_rounds(campaign).tasks) == ["paid"]
    assert paid_here(campaign) == paid_there(side) != []
    assert (campaign.spent, campaign.reserved) == (campaign.place_cost, 0)
    assert side.server.refusals == []


def test_it_recruits_as_questions_open_and_stops_when_they_run_out(side):
    project = one_vote_project(6)
    campaign = start_campaign(project, side.name)
    assert side.vacancies() == 3

    for _ in range(3):
        answer(project, "presence", {"present": False})
    run_rounds(campaign)
    assert side.vacancies() == 0

    for number in range(10):
        project.images.create(sha256=f"new {number}", source_name="new", width=9, height=9)
    run_rounds(campaign, 2)
    assert side.vacancies() == 5


def test_pause_resume_and_close(side):
    campaign = start_campaign(one_vote_project(8), side.name)
    at_work = Sitting(side, 1)
    steering.pause(campaign, curator=curator())
    run_rounds(campaign)
    assert side.vacancies() == 0

    at_work.work().hand_in()
    assert states(run_rounds(campaign).tasks) == ["paid"]
    steering.resume(campaign, curator=curator())
    run_rounds(campaign)
    assert side.vacancies() == 3

    steering.close(campaign, curator=curator())
    run_rounds(campaign, 3)
    assert (side.vacancies(), side.server.held, campaign.reserved) == (0, 0, 0)
    assert campaign.due_at is None
    assert reconciling.last_job(campaign)


def test_places_stop_at_the_budget_and_go_on_after_a_top_up(side):
    campaign = start_campaign(one_vote_project(20), side.name, budget="4.00")
    assert side.vacancies() == 4 // campaign.place_cost
    steering.top_up(campaign, amount=Decimal(4), seen_budget=Decimal(4), curator=curator())
    run_rounds(campaign)
    assert side.vacancies() == 8 // campaign.place_cost
    assert side.server.held == campaign.reserved <= 8


@pytest.mark.parametrize("count", [5, 6, 10])
def test_all_pages_of_submissions_are_read_and_none_past_the_last(side, count, monkeypatch):
    for client in (mturk_client, prolific_client):
        monkeypatch.setattr(client, "PAGE_SIZE", 5)
    campaign = start_campaign(one_vote_project(count, page_size=1), side.name)
    for number in range(count):
        Sitting(side, number).work().hand_in()
    assert states(run_rounds(campaign).tasks) == ["paid"] * count
    assert side.server.refusals == []


@pytest.mark.parametrize("fault", ["lost", "error_after"])
def test_a_listing_whose_reply_is_lost_is_found_and_not_made_again(side, fault):
    side.server.fail_next(side.create, fault)
    campaign = start_campaign(one_vote_project(2), side.name)
    assert campaign.listings.get().external_id == ""
    assert campaign.trouble

    run_rounds(campaign)
    assert side.listing_ids() == {campaign.listings.get().external_id}
    assert (side.vacancies(), campaign.trouble) == (1, "")


@pytest.mark.parametrize("fault", ["lost", "dropped"])
def test_closing_after_a_lost_reply_leaves_no_orphan(side, fault):
    side.server.fail_next(side.create, fault)
    campaign = start_campaign(one_vote_project(2), side.name)
    steering.close(campaign, curator=curator())
    pass_time(side, minutes=3)
    run_rounds(campaign, 3)
    assert (side.vacancies(), side.server.held, campaign.reserved) == (0, 0, 0)
    assert (campaign.due_at, reconciling.reconcile(campaign)) == (None, [])


def test_an_approval_whose_reply_is_lost_pays_once(side):
    campaign = start_campaign(one_vote_project(2), side.name)
    Sitting(side, 1).work().hand_in()
    side.server.fail_next(side.approve, "lost", times=3)
    run_rounds(campaign, 2)
    assert paid_here(campaign) == paid_there(side)
    assert len(side.server.payments) == 1


@pytest.mark.parametrize("end", ["give_back", "time_out"])
def test_finished_work_that_was_never_submitted_is_unpaid_and_shown(side, end):
    campaign = start_campaign(one_vote_project(2), side.name)
    getattr(side.server, end)(Sitting(side, 1).work().id)
    pass_time(side, hours=1)
    run_rounds(campaign, 2)

    (task,) = decisions.open_tasks(campaign)
    assert (task.state, task.earned) == ("abandoned", 1)
    assert task.problem.startswith("They finished")
    assert (campaign.spent, side.server.payments) == (0, [])
    assert not Question.objects.filter(held__gt=0).exists()


def test_an_unfinished_submission_waits_for_a_curator_who_must_give_a_reason(side):
    campaign = start_campaign(one_vote_project(4), side.name)
    for number in (1, 2):
        side.hand_in(Sitting(side, number).id, {})
    kept, turned_down = decisions.open_tasks(run_rounds(campaign))
    assert side.server.payments == []

    with pytest.raises(Refusal, match="Give a reason"):
        decisions.reject(turned_down, curator=curator(), reason=" \x00 ")
    decisions.reject(turned_down, curator=curator(), reason="No page was opened.\x07 " * 6)
    decisions.approve(kept, curator=curator())
    run_rounds(campaign, 2)
    assert sorted(states(campaign.tasks)) == ["paid", "rejected"]
    assert paid_here(campaign) == paid_there(side)
    assert reconciling.reconcile(campaign) == []


def test_what_the_marketplace_approves_by_itself_reaches_the_ledger(side):
    campaign = start_campaign(one_vote_project(2), side.name)
    side.hand_in(Sitting(side, 1).id, {})
    run_rounds(campaign)
    pass_time(side, days=22)
    run_rounds(campaign)
    assert paid_here(campaign) == paid_there(side) != []
    assert not decisions.open_tasks(campaign)


@pytest.mark.parametrize("mangle", ["{0},{0}", "{0}&workerId={0}&PROLIFIC_PID={0}", "{0}%00", "x"])
def test_a_malformed_id_is_caught_on_arrival(side, mangle):
    campaign = start_campaign(one_vote_project(2), side.name)
    task = Sitting(side, 1)
    reply = task.arrive(task.url.replace(f"={task.worker_id}", f"={mangle.format(task.worker_id)}"))
    assert (reply.status_code, "malformed" in reply.text) == (403, True)
    assert not campaign.tasks.exists()
    assert not Worker.objects.exists()


@pytest.mark.parametrize(
    "query", ["", "?assignmentId=ASSIGNMENT_ID_NOT_AVAILABLE&PROLIFIC_PID={{%25PROLIFIC_PID%25}}"]
)
def test_a_preview_shows_an_example_and_reserves_nothing(side, query, client):
    campaign = start_campaign(one_vote_project(2), side.name)
    reply = client.get(campaign.listings.get().url.removeprefix(SITE) + query)
    assert len(reply.context["page"]["items"]) == 2
    assert "nudity" in reply.text
    assert (Worker.objects.count(), Page.objects.count(), campaign.tasks.count()) == (
        0,
        0,
        0,
    )
    assert not Question.objects.filter(held__gt=0).exists()


def test_the_task_may_be_framed_sets_no_cookie_and_offers_the_last_step_again(side):
    campaign = start_campaign(one_vote_project(2), side.name)
    task = Sitting(side, 1).work()
    first = task.get("task")
    run_rounds(campaign)

    reply = task.arrive()
    assert (reply.get("X-Frame-Options"), len(reply.cookies)) == (None, 0)
    assert task.get("task") == first
    assert (first["state"], bool(first["handover"])) == ("saved", True)
    task.hand_in()
    run_rounds(campaign)
    assert (task.get("task")["state"], task.get("task")["handover"]) == ("paid", None)


def test_people_at_work_when_the_target_is_reached_finish_or_are_paid_for_coming(side):
    project = one_vote_project(6)
    campaign = start_campaign(project, side.name, pages=1)
    working, latecomer = Sitting(side, 1), Sitting(side, 2)
    working.arrive()
    page = working.lease()
    answer(project, "presence", {"present": False}), answer(project, "presence", {"present": False})
    run_rounds(campaign)
    assert side.vacancies() == 0

    working.answer(page)
    working.hand_in(), latecomer.work().hand_in()
    run_rounds(campaign, 2)
    assert sorted(campaign.tasks.values_list("state", "answers")) == [("paid", 0), ("paid", 2)]
    assert [payment.amount for payment in side.server.payments] == [1, 1]


def test_someone_with_nothing_left_to_answer_is_paid_for_coming_once_then_kept_out(side):
    project = make_project("paper", images=1, presence={"needs_qualification": False})
    campaign = start_campaign(project, side.name)
    Sitting(side, 1).work().hand_in()
    run_rounds(campaign)
    Sitting(side, 1).work().hand_in()
    run_rounds(campaign, 2)
    assert len(side.server.payments) == 2
    with pytest.raises(Unavailable):
        Sitting(side, 1)

    project.images.create(sha256="new", source_name="new", width=9, height=9)
    run_rounds(campaign, 2)
    assert members(side, campaign, "excluded") == set()


def test_skipped_questions_are_still_to_do_and_a_short_page_counts_in_full(side):
    start_campaign(one_vote_project(11, page_size=4), side.name, pages=2)
    task = Sitting(side, 1)
    task.arrive()
    sizes = []
    for count in (0, 3, 4, 1):
        page = task.lease()
        sizes.append(len(page["items"]))
        task.answer(page, count=count)
    assert (sizes, task.get("task")["state"]) == ([4, 4, 4, 1], "saved")

    short = Sitting(side, 2)
    short.arrive()
    short.answer(short.lease())
    assert (short.get("task")["share_done"], short.lease()) == (0.5, None)
    assert (short.get("task")["state"], short.get("task")["is_cut_short"]) == ("saved", True)


def test_tests_are_paid_pass_or_fail_and_groups_follow_standing(side):
    project = make_gold_project(images=400, yes=40, no=40)
    campaign = start_campaign(project, side.name, pages=5, reward="2.00")
    careful = Sitting(side, 1).work(on_gold(is_right=True)).hand_in()
    spammer = Sitting(side, 2).work(on_gold(is_right=False)).hand_in()
    run_rounds(campaign)
    assert [payment.amount for payment in side.server.payments] == [2, 2]
    assert campaign.tasks.get(worker__external_id=spammer.worker_id).is_cut_short
    assert members(side, campaign, "qualified") == {careful.worker_id}
    assert members(side, campaign, "excluded") == {spammer.worker_id}
    with pytest.raises(Unavailable):
        Sitting(side, 2)

    forgiven = project.workers.get(external_id=spammer.worker_id)
    state = Standing.State.QUALIFIED
    standing.override(forgiven, STAGES["presence"], state, curator=curator(), reason="A slip")
    run_rounds(campaign)
    assert members(side, campaign, "qualified") == {careful.worker_id, spammer.worker_id}
    assert members(side, campaign, "excluded") == set()

    steering.close(campaign, curator=curator())
    run_rounds(campaign, 2)
    run_rounds(start_campaign(project, side.name, only_qualified=True))
    with pytest.raises(Unavailable):
        Sitting(side, 3)
    assert Sitting(side, 1).work().get("task")["state"] == "saved"


def test_withdrawing_midway_is_paid(side):
    campaign = start_campaign(one_vote_project(8), side.name, pages=3)
    task = Sitting(side, 1)
    task.arrive()
    task.answer(task.lease())
    task.post("withdraw")
    task.hand_in()
    assert states(run_rounds(campaign).tasks) == ["paid"]
    assert members(side, campaign, "excluded") == {task.worker_id}


def test_a_campaign_will_not_follow_a_changed_endpoint(side, monkeypatch):
    campaign = start_campaign(one_vote_project(2), side.name)
    Sitting(side, 1).work().hand_in()
    calls = len(side.server.calls)
    monkeypatch.setenv(f"IMPASTO_{side.name.upper()}_ENDPOINT", f"{side.server.url}/other")
    assert "Set it back" in run_rounds(campaign).trouble
    assert len(side.server.calls) == calls


def test_secrets_and_marketplace_ids_stay_out_of_pages_logs_and_exports(side, caplog, tmp_path):
    project = one_vote_project(4)
    campaign = start_campaign(project, side.name)
    task = Sitting(side, 1).work().hand_in()
    run_rounds(campaign)
    secrets = [
        value for name, value in side.environment().items() if "KEY" in name or "TOK" in name
    ]

    def echo_the_secret(operation, request):
        raise server.Refusal(f"Bad credentials: {' '.join(secrets)}")

    side.server._perform = echo_the_secret
    assert "Bad credentials" in run_rounds(campaign).trouble
    client = Client()
    client.force_login(curator())
    paths = (campaign.get_absolute_url(), "/p/solo/campaigns", "/p/solo/ledger.csv")
    export(project, "csv", tmp_path)
    exported = "".join(file.read_text() for file in tmp_path.iterdir())
    seen = "".join(client.get(path).text for path in paths) + caplog.text + exported
    assert not [secret for secret in secrets if secret in seen]
    assert task.worker_id not in exported
    assert Answer.objects.first().worker.pseudonym in exported


def test_withdrawing_and_consenting_again_is_no_trade(side):
    campaign = start_campaign(one_vote_project(300, page_size=5), side.name, pages=4)
    for _ in range(12):
        task = Sitting(side, 1)
        task.arrive()
        task.answer(task.lease(), count=1)
        task.post("withdraw", {"remove_answers": False})
        if not task.get("task")["handover"]:
            break
        task.hand_in()
        task.post("consent", {"version": task.get("consent")["version"]})
        run_rounds(campaign)
    paid = sum(p.amount for p in side.server.payments)
    assert paid == 1
    assert "not for the first time" in decisions.open_tasks(campaign).get().problem


def test_a_page_saved_after_a_time_out_is_listed(side):
    campaign = start_campaign(one_vote_project(20), side.name, pages=2)
    task = Sitting(side, 1)
    task.arrive()
    page = task.lease()
    side.server.time_out(task.id)
    pass_time(side, hours=1)
    run_rounds(campaign)
    task.answer(page)
    assert decisions.open_tasks(run_rounds(campaign)).get().answers == 2


def test_three_bad_payments_do_not_hold_up_the_rest(side, monkeypatch):
    campaign = start_campaign(one_vote_project(10), side.name)
    tasks = [Sitting(side, n).work().hand_in() for n in range(5)]
    market, bad = MARKETPLACES[side.name], {task.id for task in tasks[:3]}
    real = market.approve

    def approve(task):
        if task.external_id in bad:
            raise Unanswered("500")
        real(task)

    monkeypatch.setattr(market, "approve", approve)
    for _ in range(4):
        run_rounds(campaign)
        pass_time(side, hours=1)
    assert (len(side.server.payments), decisions.open_payments(campaign).count()) == (2, 3)
