"""A scripted crowd that knows the truth, and plays presence through the real services."""

import random

from annotation.models import Question
from annotation.pipeline import catch_up
from annotation.quality.admission import Closed
from tests.support.study import lease, new_worker, submit


def is_present(question):
    """Of two images in five."""
    return (int(question.image.source_name.split(".")[0]) * 7 + question.material.position) % 5 < 2


def careful(accuracy=0.95, seed=0):
    chance = random.Random(seed)
    return lambda question: is_present(question) == (chance.random() < accuracy)


def always(answer):
    return lambda question: answer


def coin(seed=0):
    chance = random.Random(seed)
    return lambda question: chance.random() < 0.5


def do_page(worker, habit):
    """The saved page, or None if they got none."""
    try:
        page = lease(worker, "presence")
    except Closed:
        return None
    if page:
        questions = Question.objects.select_related("image", "material").in_bulk(page.question_ids)
        return submit(page, [{"present": habit(questions[pk])} for pk in page.question_ids])
    return None


def hire(project, *habits):
    return {new_worker(project): habit for habit in habits}


def hire_careful(project, count):
    return hire(project, *(careful(seed=seed) for seed in range(count)))


def play(project, crowd, rounds=100):
    """In each round everybody does a page, and then the background work is done."""
    for _ in range(rounds):
        pages = [do_page(worker, habit) for worker, habit in crowd.items()]
        catch_up(project, with_fits=True)
        if not any(pages):
            return


def share_wrong(project):
    settled = project.questions.filter(stage="presence", state="decided")
    wrong = [
        (question.outcome == "present") != is_present(question)
        for question in settled.select_related("image", "material")
    ]
    return sum(wrong) / len(wrong)
