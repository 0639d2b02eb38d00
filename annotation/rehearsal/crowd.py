"""The kinds of worker in a simulated crowd."""

import random

from annotation.stages.simulation import Manner

SPAM_HABITS = ("random", "always yes", "always no")


def make_crowd(*, careful: int, sloppy: int, spammers: int, leavers: int) -> list[Manner]:
    crowd = [Manner("careful")] * careful
    crowd += [Manner("sloppy", accuracy=0.7, click_error=0.1, pace=0.6)] * sloppy
    crowd += [Manner("leaver", leaving_chance=0.3)] * leavers
    crowd += [
        Manner("spammer", pace=0.15, spam_habit=SPAM_HABITS[number % len(SPAM_HABITS)])
        for number in range(spammers)
    ]
    return random.sample(crowd, len(crowd))
