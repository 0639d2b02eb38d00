"""A list of the API takes as many queries for several rows as for one."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.instructions import examples
from annotation.workers import remarks
from tests.support.markets import start_campaign
from tests.support.models import ready_version
from tests.support.pictures import save_picture
from tests.support.study import make_project, vote

LISTS = "answers workers disputes flags reports duplicates remarks examples models/detector"


def test_no_list_asks_for_each_row(db, script_for, tmp_path):
    project = make_project("paper", images=3, presence={"page_size": 1})
    script, campaign = script_for(project), start_campaign(project, "invitations")
    wood, picture = project.materials.get(), save_picture(tmp_path / "a.png")
    of_campaign = [f"campaigns/{campaign.pk}/{it}" for it in ("tasks", "payments", "history")]
    images = list(project.images.order_by("id"))

    def add_rows(image):
        worker = vote(project, "yyynn")[0]
        worker.reports.create(image=image, text="Dark")
        remarks.make_remark(worker.pages.get(), 0, "Does bark count?")
        examples.add(project, wood.fine_labels.first(), picture, is_right=True, why=f"{image}.")
        project.flags.create(kind="contradicted", image=image, material=wood)
        project.images.filter(pk=image.pk).update(looks_like=images[-1])
        campaign.events.create(
            what="Paid {worker}.", worker=worker, actor=project.members.get().user
        )
        ready_version(project)

    def measure(path):
        script.get(path)
        with CaptureQueriesContext(connection) as queries:
            rows = script.get(path)["count"]
        return rows, len(queries)

    measured = []
    for image in images[:2]:
        add_rows(image)
        measured.append({path: measure(path) for path in [*LISTS.split(), *of_campaign]})
    for path, (rows, queries) in measured[0].items():
        more_rows, more_queries = measured[1][path]
        assert (path, more_rows > rows > 0, more_queries) == (path, True, queries)
