from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.models import DrawnBox
from annotation.pipeline import catch_up
from annotation.quality.voiding import void_worker
from annotation.stages.clicks_regions import write_regions
from tests.support.markets import curator
from tests.support.study import boxes, lease, make_project, mark, new_worker, submit, vote

LEFT, RIGHT = (10, 10, 90, 90), (200, 10, 290, 90)


def drawn():
    return set(DrawnBox.objects.values_list("region", "answer__worker", "instance"))


def test_a_region_points_to_its_boxes_through_a_recount_and_an_adoption(db):
    project = make_project("solo", clicks={"workers": 2})
    vote(project, "y")
    first, second = mark(project, LEFT, RIGHT), mark(project, (20, 10, 90, 90))
    left, right = project.regions.order_by("id").values_list("id", flat=True)
    assert drawn() == {(left, first.pk, 0), (left, second.pk, 0), (right, first.pk, 1)}

    void_worker(first, curator=curator(), reason="Careless")
    catch_up(project)
    assert drawn() == {(left, second.pk, 0), (right, first.pk, 1)}
    assert set(project.regions.values_list("id", "support", "x0")) == {
        (left, 1, 20),
        (right, 0, 200),
    }

    third = mark(project, RIGHT)
    assert drawn() == {(left, second.pk, 0), (right, third.pk, 0)}
    assert set(project.regions.values_list("id", "support")) == {(left, 1), (right, 1)}


def test_more_boxes_take_no_more_statements(db):
    def statements(images, *drawing):
        project = make_project("solo", name=f"of-{images}", images=images, clicks={"page_size": 4})
        vote(project, "y")
        submit(lease(new_worker(project, ["clicks"]), "clicks"), boxes(*drawing))
        questions = list(project.questions.filter(stage="clicks"))
        with CaptureQueriesContext(connection) as captured:
            write_regions(questions)
        assert project.regions.count() == images * len(drawing)
        return len(captured)

    assert statements(4, LEFT, RIGHT) == statements(1, LEFT) == 4
