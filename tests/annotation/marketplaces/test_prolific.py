from datetime import timedelta

import pytest
from django.db.models import F

from annotation.campaigns import decisions, quoting, steering
from annotation.ledger import reconciling
from annotation.marketplaces import MARKETPLACES
from annotation.models import Campaign, Page, Payment, Worker
from annotation.questions import slots
from tests.support.markets import (
    SITE,
    Sitting,
    curator,
    draft_campaign,
    one_vote_project,
    paid_here,
    paid_there,
    pass_time,
    run_rounds,
    start_campaign,
    states,
)
from tests.support.study import (
    answer,
    boxes,
    change_study,
    lease,
    make_project,
    new_worker,
    presence_states,
    vote,
)


def test_a_false_id_is_caught_on_arrival(prolific):
    start_campaign(one_vote_project(4), "prolific")
    task, other = Sitting(prolific, 1), Sitting(prolific, 2)
    for old, new in [(task.worker_id, other.worker_id), (task.id, other.id), (task.id, "f" * 24)]:
        assert task.arrive(task.url.replace(f"={old}", f"={new}")).status_code == 403
    other.give_back()
    assert "already returned" in other.arrive().text
    assert not Worker.objects.exists()


def test_an_arrival_that_cannot_be_checked_gets_no_work_until_it_can(prolific):
    start_campaign(one_vote_project(2), "prolific")
    task = Sitting(prolific, 1)
    prolific.server.fail_next("get_submission", "error", times=3)
    assert [task.arrive().status_code for _ in range(2)] == [503, 200]


def test_a_checked_arrivals_answers_count_at_once(prolific):
    project = one_vote_project(2)
    campaign = start_campaign(project, "prolific")
    Sitting(prolific, 1).work()
    run_rounds(campaign)
    assert presence_states(project) == ["present"] * 2


def test_our_record_decides_and_not_the_code(prolific):
    campaign = start_campaign(one_vote_project(4), "prolific")
    forgetful, idle = Sitting(prolific, 1).work(), Sitting(prolific, 2)
    prolific.hand_in(idle.id, forgetful.get("task")["handover"]["values"])
    prolific.hand_in(forgetful.id, {})
    run_rounds(campaign)
    assert [payment.worker_id for payment in prolific.server.payments] == [forgetful.worker_id]


def test_a_submission_returned_before_its_approval_is_not_recorded_as_paid(prolific):
    campaign = start_campaign(one_vote_project(2), "prolific")
    task = Sitting(prolific, 1).work().hand_in()

    def give_back_first(operation, phase):
        if (operation, phase) == ("transition_submission", "before"):
            prolific.server.submissions[task.id].status = "RETURNED"

    prolific.server.on_call = give_back_first
    run_rounds(campaign, 2)
    assert (states(campaign.payments), campaign.spent) == (["cancelled"], 0)

    decisions.compensate(decisions.open_tasks(campaign).get(), curator=curator())
    run_rounds(campaign)
    assert paid_here(campaign) == paid_there(prolific)
    assert [(p.kind, p.amount) for p in prolific.server.payments] == [("bonus", 1)]


def test_places_rise_in_waves_and_a_full_study_is_followed_by_another(prolific, monkeypatch):
    monkeypatch.setattr(MARKETPLACES["prolific"], "max_vacancies", 2)
    monkeypatch.setattr(MARKETPLACES["prolific"], "places_per_listing", 3)
    campaign = start_campaign(one_vote_project(10), "prolific")
    for number in range(5):
        assert 0 < prolific.vacancies() <= 2
        Sitting(prolific, number).work().hand_in()
        run_rounds(campaign)
    run_rounds(campaign)
    assert [study.places for study in prolific.server.studies.values()] == [3, 2]
    assert (campaign.listings.filter(ended_at=None).count(), campaign.reserved) == (1, 0)


def test_a_place_that_is_returned_during_a_pause_is_not_offered(prolific):
    campaign = start_campaign(one_vote_project(2), "prolific")
    task = Sitting(prolific, 1)
    steering.pause(campaign, curator=curator())
    run_rounds(campaign)
    task.give_back()
    run_rounds(campaign)
    assert prolific.vacancies() == 0


def test_a_study_stopped_on_prolifics_site_pauses_the_campaign(prolific):
    campaign = start_campaign(one_vote_project(4), "prolific")
    (study,) = prolific.server.studies.values()
    study.switch = "PAUSED"
    run_rounds(campaign, 3)
    assert (campaign.state, prolific.vacancies(), campaign.reserved) == ("paused", 0, 0)
    assert "own site" in campaign.paused_because


def test_a_curators_words_stay_text_in_the_description(prolific):
    project = one_vote_project(2)
    change_study(project, consent={"notice": "<b>Skulls</b> & bones"})
    start_campaign(project, "prolific")
    (study,) = prolific.server.studies.values()
    assert "&lt;b&gt;Skulls&lt;/b&gt; &amp; bones" in study.fields["description"]


def test_a_task_approved_on_prolific_after_closing_is_not_compensated_too(prolific):
    prolific.server.approves_timed_out = True
    campaign = start_campaign(one_vote_project(2), "prolific")
    task = Sitting(prolific, 1).work()
    prolific.server.time_out(task.id)
    steering.close(campaign, curator=curator())
    run_rounds(campaign, 4)
    # As a click on Approve on Prolific's site.
    MARKETPLACES["prolific"].approve(campaign.tasks.get())
    run_rounds(campaign, 2)
    for task in decisions.open_tasks(campaign):
        decisions.compensate(task, curator=curator())
    run_rounds(campaign, 2)
    assert [(p.kind, p.amount) for p in prolific.server.payments] == [("reward", 1)]


def test_a_clock_set_back_does_not_send_a_prolific_bonus_again(prolific):
    campaign = start_campaign(one_vote_project(2), "prolific")
    Sitting(prolific, 1).work().give_back()
    prolific.server.settles_at_once = False
    decisions.compensate(decisions.open_tasks(run_rounds(campaign)).get(), curator=curator())
    pass_time(minutes=5)
    run_rounds(campaign)
    Payment.objects.update(sent_at=F("sent_at") + timedelta(seconds=30))
    run_rounds(campaign)
    prolific.server.settle_bonuses()
    assert len(prolific.server.payments) == 1


def test_a_return_after_our_approval_does_not_kill_every_round(prolific):
    project = make_project("solo", images=12, presence={"page_size": 12}, clicks={"page_size": 1})
    vote(project, "y")
    terms = {"stage": "clicks", "box_bonus": "0.20", "reward": "1.00"}
    cost = quoting.quote(draft_campaign(project, "prolific", **terms)).campaign.place_cost
    campaign = start_campaign(project, "prolific", budget=str(3 * cost - 1), **terms)
    first = Sitting(prolific, 1).work(boxes((10, 10, 90, 90))).hand_in()
    prolific.server.fail_next(prolific.approve, "throttle", times=3)
    run_rounds(campaign)
    assert states(campaign.tasks) == ["approved"]
    first.give_back()
    Sitting(prolific, 2).work(boxes((10, 10, 90, 90)))
    steering.close(campaign, curator=curator())
    run_rounds(campaign, 3)
    assert (prolific.vacancies(), campaign.trouble) == (0, "")


def test_prolific_does_not_offer_50_places_for_one_question(prolific):
    project = one_vote_project(50, page_size=1)
    campaign = start_campaign(project, "prolific")
    for _ in range(49):
        answer(project, "presence", {"present": False})
    lease(new_worker(project), "presence")
    run_rounds(campaign)
    assert prolific.vacancies() == 0
    slots.release_pages(Page.objects.all())
    run_rounds(campaign)
    assert prolific.vacancies() == 1


def test_a_study_that_errs_does_not_block_the_others(prolific, monkeypatch):
    monkeypatch.setattr(MARKETPLACES["prolific"], "places_per_listing", 1)
    campaign = start_campaign(one_vote_project(4), "prolific")
    first = campaign.listings.earliest("id")
    del prolific.server.studies[first.external_id]
    Sitting(prolific, 1).work().hand_in()
    assert states(run_rounds(campaign, 3).tasks) == ["paid"], campaign.trouble


def test_a_preview_with_mock_ids_gets_the_example_and_no_work(prolific, client):
    campaign = start_campaign(one_vote_project(2), "prolific")
    listing = campaign.listings.get()
    ids = {"PROLIFIC_PID": "a" * 24, "STUDY_ID": listing.external_id, "SESSION_ID": "0k3xq9wz71bd"}
    reply = client.get(listing.url.removeprefix(SITE), ids)
    assert len(reply.context["page"]["items"]) == 2
    assert not Worker.objects.exists()


@pytest.mark.parametrize(
    ("reward", "page_size", "minutes"), [("1.00", 2, 2), ("0.24", 2, 1), ("1.00", 24, 2)]
)
def test_a_study_gives_one_length(prolific, reward, page_size, minutes):
    start_campaign(one_vote_project(2, page_size), "prolific", reward=reward)
    (study,) = prolific.server.studies.values()
    assert study.fields["estimated_completion_time"] == minutes
    assert f"takes about {minutes} min" in study.fields["description"]


@pytest.mark.parametrize(
    ("chosen", "notice", "sent"),
    [
        ("explicit", "Nudes", ["explicit"]),
        ("sensitive", "", ["sensitive"]),
        ("none", "Skulls", None),
        ("", "Skulls", ["sensitive"]),
        ("", "", None),
    ],
)
def test_the_curator_chooses_the_content_warning(prolific, client, chosen, notice, sent):
    change_study(one_vote_project(2), consent={"notice": notice})
    form = {"title": "Wood", "pages": 1, "reward": "1", "wage_floor": "9", "budget": "20"}
    form |= {"content_warning": chosen, "confirm": "", "accepts_one_vote": "on"}
    client.force_login(curator())
    client.post("/p/solo/campaigns/new?stage=presence&marketplace=prolific", form)
    run_rounds(Campaign.objects.get())
    (study,) = prolific.server.studies.values()
    assert study.fields.get("content_warnings") == sent


def test_an_approval_that_is_being_processed_is_waited_for(prolific):
    campaign = start_campaign(one_vote_project(2), "prolific")
    Sitting(prolific, 1).work().hand_in()
    prolific.server.decides_at_once = False
    for _ in range(2):
        assert (run_rounds(campaign).trouble, campaign.spent) == ("", 0)
        assert not decisions.open_payments(campaign)
        assert reconciling.reconcile(campaign) == []
        pass_time(minutes=2)
    prolific.server.finish_processing()
    assert states(run_rounds(campaign).tasks) == ["paid"]
    assert paid_here(campaign) == paid_there(prolific) != []


def test_an_approval_that_is_processed_for_hours_is_put_to_the_curator(prolific):
    campaign = start_campaign(one_vote_project(2), "prolific")
    Sitting(prolific, 1).work().hand_in()
    prolific.server.decides_at_once = False
    run_rounds(campaign)
    pass_time(hours=2)
    assert "still processing" in decisions.open_payments(run_rounds(campaign)).get().problem


def test_a_rejection_that_is_being_processed_is_waited_for(prolific):
    campaign = start_campaign(one_vote_project(2), "prolific")
    prolific.hand_in(Sitting(prolific, 1).id, {})
    decisions.reject(run_rounds(campaign).tasks.get(), curator=curator(), reason="No work. " * 20)
    prolific.server.decides_at_once = False
    assert (states(run_rounds(campaign, 2).tasks), campaign.trouble) == (["rejecting"], "")
    prolific.server.finish_processing()
    assert states(run_rounds(campaign).tasks) == ["rejected"]


def test_an_arrival_that_is_being_processed_is_asked_to_wait(prolific):
    start_campaign(one_vote_project(2), "prolific")
    task = Sitting(prolific, 1)
    for status, code in (("PROCESSING", 503), ("ACTIVE", 200)):
        prolific.server.submissions[task.id].status = status
        assert task.arrive().status_code == code


def test_a_study_that_is_being_processed_is_resumed_afterwards(prolific):
    campaign = start_campaign(one_vote_project(2), "prolific")
    (study,) = prolific.server.studies.values()
    steering.pause(campaign, curator=curator())
    run_rounds(campaign)
    study.switch = "PROCESSING"
    steering.resume(campaign, curator=curator())
    assert run_rounds(campaign).trouble == ""
    study.switch = "PAUSED"
    assert (run_rounds(campaign, 2).state, study.status) == ("running", "ACTIVE")
