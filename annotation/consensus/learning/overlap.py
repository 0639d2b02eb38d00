"""Tells who is looking where answers are no votes, and can only agree with each other or not."""

from dataclasses import dataclass

import numpy as np

from annotation.consensus.learning.attention import (
    CAREFUL_ODDS,
    CARELESS_AT_FIRST,
    Attention,
    is_proven,
    judge_pages,
)
from annotation.consensus.learning.ballots import Flags, Indices

PASSES, USUAL_PAGE = 4, 5
# How often two answers agree if one is careless, and what is assumed if neither is.
BY_CHANCE, ASSUMED, ASSUMED_PAIRS = 0.03, 0.75, 20


@dataclass(frozen=True)
class Comparisons:
    """Each pair of answers to one question is here twice, once from each side."""

    page: Indices
    other_page: Indices
    agrees: Flags


def judge_overlap(
    pairs: Comparisons, page_worker: Indices, sizes: Indices, excused: Indices
) -> Attention:
    looked = np.full(len(page_worker), 1 - CARELESS_AT_FIRST)
    for passes_left in reversed(range(PASSES)):
        both = looked[pairs.page] * looked[pairs.other_page]
        usual = (both @ pairs.agrees + ASSUMED * ASSUMED_PAIRS) / (both.sum() + ASSUMED_PAIRS)
        witness = looked[pairs.other_page]
        if not passes_left:
            witness = witness * (pairs.agrees | is_proven(1 - witness))
        rates = [odds * usual / (odds * usual + 1 - usual) for odds in CAREFUL_ODDS]
        likelihoods = []
        for rate in *rates, BY_CHANCE:
            agreeing = witness * rate + (1 - witness) * BY_CHANCE
            chances = np.where(pairs.agrees, agreeing, 1 - agreeing)
            likelihoods.append(np.bincount(pairs.page, np.log(chances), len(page_worker)))
        table = np.stack(likelihoods, axis=1).astype(float)
        looked = 1 - judge_pages(
            page_worker, sizes / USUAL_PAGE, excused, table[:, :-1], table[:, -1:]
        )
    is_tested = is_proven(1 - looked)[pairs.other_page]
    tested, refuted = (
        np.bincount(pairs.page, marks, len(looked)).astype(float)
        for marks in (is_tested, is_tested & ~pairs.agrees)
    )
    return Attention(page_worker, 1 - looked, tested, refuted)
