"""A project of two red ellipses, each with a region that awaits its outline."""

from datasets.projects.studies import load_study
from tests.support.importing import ingest
from tests.support.pictures import ellipse_picture
from tests.support.study import change_study, mark, vote

SIZE = (320, 240)
BOXES = [(40, 30, 200, 150), (120, 100, 300, 220)]


def make_ellipses(folder):
    for number, box in enumerate(BOXES):
        ellipse_picture(SIZE, box).save(folder / f"{number}.png")
    project, _ = ingest("ellipses", folder)
    change_study(project, materials=load_study(project).materials[:1])
    vote(project, "y")
    for box in BOXES:
        mark(project, box)
    return project
