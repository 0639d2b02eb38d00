"""Each test takes the database back to an earlier schema, and upgrades it again."""

from contextlib import contextmanager

from django.core.management import call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from annotation.models import Answer, DrawnBox
from annotation.workers.erasure import erase_identity
from tests.support.markets import curator, draft_campaign
from tests.support.removing import every_row
from tests.support.study import add_region, make_project, mark, vote

LOG = [
    "Started, with €100.00.",
    "Confirmed as paid: top-up of €1.00 for J.",
    "Confirmed as not paid: box bonus of CHF 1,000.50 for J. Zqx.",
    "Cancelled: late work of €0.25 for J. Zqx. Paid for by cheque. Zqx has left.",
    "Cancelled: compensation of €0.25 for J. No answer: we wrote twice.",
]
DIFFERENCES = [
    "MTurk has a listing, H1, of which Impasto has no record.",
    "Task S1 of AKNOWN is paid here, and rejected on MTurk.",
    "Task S1 of AKNOWN: MTurk has paid a bonus of $1.00 that is not paid in the ledger.",
    "Task S2 of AKNOWN2 is unknown here, and submitted on MTurk.",
]


@contextmanager
def before_keys():
    """Gives the models as they were then."""
    try:
        call_command("migrate", "annotation", "0007", verbosity=0)
        loader = MigrationLoader(connection)
        yield loader.project_state(list(loader.applied_migrations)).apps
    finally:
        call_command("migrate", verbosity=0)


def stored_campaign(project, marketplace):
    campaign = draft_campaign(project, marketplace, page_size=1, expected_seconds=1)
    campaign.save()
    return campaign


def paid_worker(campaign, name, **identity):
    worker = campaign.project.workers.create(name=name, **identity)
    campaign.tasks.create(worker=worker, questions_left=0, state="paid")
    return worker


def test_the_boxes_that_a_region_listed_become_its_rows(transactional_db):
    project = make_project("solo", clicks={"workers": 2})
    vote(project, "y")
    mark(project, (10, 10, 90, 90), (200, 10, 290, 90))
    mark(project, (200, 10, 290, 90))
    imported = add_region(project.images.get())
    a, b = (
        Answer.objects.filter(question__stage="clicks").order_by("id").values_list("id", flat=True)
    )
    rows = DrawnBox.objects.values_list("region", "answer", "instance")
    stored = set(rows.all())

    with before_keys() as then:
        regions = then.get_model("datasets", "Region").objects.order_by("id")
        assert [region.drawn_in for region in regions] == [[[a, 0]], [[a, 1], [b, 0]], []]
        regions.filter(pk=imported.pk).update(drawn_in=[[b + 1, 0]])
    assert set(rows.all()) == stored


def test_stored_sentences_read_the_same_and_lose_whoever_is_then_erased(transactional_db):
    project = make_project("solo")
    invited, remote = (stored_campaign(project, name) for name in ("invitations", "mturk"))
    paid_worker(invited, "J")
    zqx = paid_worker(invited, "J. Zqx")
    known = paid_worker(remote, "AKNOWN", marketplace="mturk", external_id="AKNOWN")

    def shown():
        log = invited.events.order_by("id")
        return list(map(str, log)), list(map(str, remote.differences.all()))

    with before_keys() as then:
        campaigns = then.get_model("annotation", "Campaign").objects
        campaigns.filter(pk=remote.pk).update(differences=DIFFERENCES)
        for what in LOG:
            campaigns.get(pk=invited.pk).events.create(what=what)
    assert shown() == (LOG, DIFFERENCES)

    with before_keys() as then:
        campaigns = then.get_model("annotation", "Campaign").objects
        assert campaigns.get(pk=remote.pk).differences == DIFFERENCES
        assert [e.what for e in campaigns.get(pk=invited.pk).events.order_by("id")] == LOG

    erase_identity(zqx, owner=curator())
    erase_identity(known, owner=curator())
    log, differences = shown()
    assert log[1::3] == LOG[1::3]
    assert log[3] == f"Cancelled: late work of €0.25 for {zqx.pseudonym}."
    assert differences[1] == DIFFERENCES[1].replace("AKNOWN", known.pseudonym)
    assert differences[3] == DIFFERENCES[3]

    newcomer = paid_worker(remote, "AKNOWN2", marketplace="mturk", external_id="AKNOWN2")
    erase_identity(newcomer, owner=curator())
    assert "Zqx" not in every_row()
    assert "AKNOWN" not in every_row()
