"""Screeners and the advert, from the form to the marketplace."""

import pytest
from bs4 import BeautifulSoup

from annotation.campaigns import steering
from annotation.models import Campaign, Standing
from annotation.stages import STAGES, stages_on
from benchmarks.stand_ins.prolific_filters import (
    ALLOWLIST,
    APPROVAL_RATE,
    BLOCKLIST,
    COUNTRY,
    LANGUAGE,
)
from benchmarks.stand_ins.server import Unavailable
from tests.support.markets import Sitting, curator, one_vote_project, run_rounds, start_campaign
from tests.support.study import change_study

NEW = "/p/solo/campaigns/new?stage=presence&marketplace="
FORM = {"title": "Wood", "pages": 1, "reward": "1", "wage_floor": "9", "budget": "20"}
CONFIRMED = {"confirm": "", "accepts_one_vote": "on"}
TERMS = "A task has up to 2 questions, takes about 2 min and pays £1.00."


def soup(reply):
    return BeautifulSoup(reply.text, "html.parser")


def words(reply, selector):
    return " ".join(soup(reply).select_one(selector).get_text(" ").split())


def ticked(owner, *names):
    """What the form posts when the boxes of these names are ticked."""
    posted = {}
    for label in soup(owner.get(NEW + "prolific")).select(".ticks label"):
        if label.text in names:
            posted.setdefault(label.input["name"], []).append(label.input["value"])
    return posted


def launch(owner, side, **chosen):
    """By way of the quote, whose form carries the choices on."""
    quote = soup(owner.post(NEW + side.name, FORM | chosen))
    carried = {}
    for field in quote.select("main form input[type=hidden][value]"):
        carried.setdefault(field["name"], []).append(field["value"])
    assert owner.post(NEW + side.name, carried | CONFIRMED).status_code == 302
    return run_rounds(Campaign.objects.latest("id"))


def latest_study(prolific):
    return list(prolific.server.studies.values())[-1].fields


def test_only_those_who_pass_every_screener_can_start(owner, prolific):
    one_vote_project(20)
    chosen = ticked(owner, "Kenya", "Côte d'Ivoire", "French", "Phone") | {"approval_rate": 95}
    campaign = launch(owner, prolific, **chosen)

    fitting = {COUNTRY: ["Kenya"], LANGUAGE: ["Swahili", "French"], APPROVAL_RATE: 95}
    misfits = [{COUNTRY: ["Japan"]}, {LANGUAGE: ["Swahili"]}, {APPROVAL_RATE: 94}]
    for number, change in enumerate([{}, *misfits]):
        prolific.server.profiles[prolific.worker_id(number)] = fitting | change
    assert Sitting(prolific, 0).arrive().status_code == 200
    for number, (filter_id,) in enumerate(misfits, start=1):
        with pytest.raises(Unavailable, match=filter_id):
            Sitting(prolific, number)
    assert latest_study(prolific)["device_compatibility"] == ["mobile"]

    prolific.server.calls.clear()
    assert words(owner.get(campaign.get_absolute_url()), ".limits") == (
        "Country of residence Côte d'Ivoire, Kenya Fluent language French "
        "Approval rate 95% or more Devices Phone"
    )
    assert prolific.server.calls == []


def test_screeners_hold_together_with_both_groups(owner, prolific):
    project = one_vote_project(20)
    first = start_campaign(project, "prolific")
    for number in (1, 2):
        Sitting(prolific, number).work().hand_in()
    steering.close(first, curator=curator())
    run_rounds(first, 2)
    Standing.objects.update(state="qualified")
    prolific.server.profiles[prolific.worker_id(2)] = {APPROVAL_RATE: 80}
    run_rounds(launch(owner, prolific, approval_rate=90, only_qualified="on"))

    filters = [it["filter_id"] for it in latest_study(prolific)["filters"]]
    assert filters == [BLOCKLIST, ALLOWLIST, APPROVAL_RATE]
    Sitting(prolific, 1)
    for number, cause in ((2, "approval_rate"), (3, "allowlist")):
        with pytest.raises(Unavailable, match=cause):
            Sitting(prolific, number)


def test_the_quote_says_how_many_pass(owner, prolific, solo):
    prolific.server.profiles = {prolific.worker_id(n): {APPROVAL_RATE: 60 + n} for n in range(40)}

    def audience(least):
        return words(
            owner.post(NEW + "prolific", FORM | {"approval_rate": least}), "[data-audience]"
        )

    assert "70% or more Devices Desktop, Tablet 30 people on Prolific" in audience(70)
    assert "Hardly anyone" in audience(90)
    prolific.server.fail_next("count_eligible", "error", times=3)
    assert audience(70).endswith("Tablet")


@pytest.mark.parametrize(
    "bad",
    [{"country": "GB"}, {"device": "watch"}, {"advert_text": "a\u202eb"}]
    + [{"approval_rate": value} for value in (0, 101, 9.5)],
)
def test_a_bad_choice_is_marked(owner, prolific, solo, bad):
    assert list(owner.post(NEW + "prolific", FORM | bad).context["form"].errors) == list(bad)


def test_a_screener_is_never_dropped_when_the_list_is_not_to_be_had(owner, prolific, solo):
    chosen = ticked(owner, "Japan")
    prolific.server.fail_next("list_filters", "error", times=6)
    assert (
        "does not list what you chose"
        in owner.post(NEW + "prolific", FORM | chosen | CONFIRMED).text
    )
    assert not Campaign.objects.exists()
    assert owner.post(NEW + "prolific", FORM | CONFIRMED).status_code == 302


@pytest.mark.parametrize("name", ["mturk", "invitations"])
def test_other_marketplaces_offer_no_screeners(owner, mturk, solo, name):
    assert "approval_rate" not in owner.get(NEW + name).text
    owner.post(NEW + name, FORM | CONFIRMED | {"approval_rate": 95, "currency": "EUR"})
    assert Campaign.objects.get().screeners == {}


def test_a_campaign_with_neither_screeners_nor_text_is_listed_as_it_always_was(prolific):
    change_study(project := one_vote_project(2), consent={"notice": ""})
    start_campaign(project, "prolific")
    study = latest_study(prolific)
    assert [it["filter_id"] for it in study["filters"]] == ["participant_group_blocklist"]
    assert study["device_compatibility"] == ["desktop", "tablet"]
    assert study["description"] == (
        "<p>Look through a grid of images and click those that show a given material. "
        f"{TERMS} Nobody is rejected for disagreeing with others.</p>"
    )


def test_the_advert_is_text_ends_with_the_terms_and_is_what_was_previewed(owner, prolific):
    change_study(one_vote_project(2), consent={"notice": "Skulls"})
    typed = {"title": "<i>Lutes</i>", "advert_text": "Find <b>lutes</b> & viols\r\n\r\n<!-- £50"}
    preview = owner.post(
        f"{NEW}prolific&currency=GBP", FORM | typed | {"budget": ""}, headers={"HX-Request": "true"}
    )
    assert prolific.server.calls == []
    assert "Your words name an amount" in preview.text

    launch(owner, prolific, **typed)
    study = latest_study(prolific)
    listed = [it.text for it in BeautifulSoup(study["description"], "html.parser").select("*")]
    assert listed == [
        "Find <b>lutes</b> & viols",
        "<!-- £50",
        f"{TERMS} Nobody is rejected for disagreeing with others. Content notice: Skulls",
    ]
    assert [it.text for it in soup(preview).select(".advert *")] == [study["name"], *listed]


def test_on_mturk_a_long_text_is_refused_and_never_pushes_the_notice_out(owner, mturk):
    change_study(project := one_vote_project(2), consent={"notice": "Skulls"})
    long = FORM | CONFIRMED | {"advert_text": "x" * 1900}
    assert "35 characters too long for MTurk" in owner.post(NEW + "mturk", long).text
    assert owner.post(NEW + "mturk", long | {"advert_text": "x" * 1865}).status_code == 302

    change_study(project, consent={"notice": "Skulls and bones"})
    run_rounds(Campaign.objects.get())
    (hit_type,) = mturk.server.hit_types.values()
    assert len(hit_type["Description"]) == 2000
    assert hit_type["Description"].endswith("Content notice: Skulls and bones")


def test_the_usual_advert_is_in_the_studys_own_noun(owner, side, solo):
    solo.rules_document["noun"] = "species"
    solo.save()
    for name in [*stages_on(solo.rules), "comparison"]:
        page = owner.get(NEW.replace("presence", name) + side.name)
        advert = words(page, ".advert")
        assert advert.startswith(STAGES[name].title)
        assert ("species" in advert) or name == "comparison"
        assert "material" not in advert
        assert "painting" not in advert


def test_the_pages_show_what_stands_in_the_way(owner, prolific, solo, settings, monkeypatch):
    assert "accepts the site" in owner.get("/p/solo/obstacles?marketplace=prolific").text
    settings.IMPASTO_URL = ""
    prolific.server.calls.clear()
    assert "public HTTPS" in words(owner.get("/p/solo/campaigns"), "[aria-label=Prolific]")
    assert prolific.server.calls == []

    quote = owner.post(NEW + "prolific", FORM | CONFIRMED)
    assert quote.text.count("public HTTPS") == 1
    assert soup(quote).select_one("[name=confirm]").has_attr("disabled")

    monkeypatch.setenv("IMPASTO_PROLIFIC_TOKEN", "revoked")
    for address in ("/p/solo/obstacles?marketplace=prolific", NEW + "prolific"):
        assert "does not accept the API token" in words(owner.get(address), ".obstacles")
