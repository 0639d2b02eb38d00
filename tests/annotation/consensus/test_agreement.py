from collections import Counter

import pytest

from annotation.consensus.agreement import krippendorff_alpha


def tallies(*observers):
    return [Counter(v for v in unit if v != ".") for unit in zip(*observers, strict=True)]


# The worked examples of Krippendorff, "Computing Krippendorff's Alpha-Reliability", 2011.
@pytest.mark.parametrize(
    ("observers", "alpha"),
    [
        (["0100000010", "1110010000"], 0.095),
        (["aabbdcccedda", "babbbccceddd"], 0.692),
        (["123321412...", "1233224125.3", ".3332342251.", "12332441251."], 0.743),
    ],
)
def test_the_published_examples(observers, alpha):
    assert krippendorff_alpha(tallies(*observers)) == pytest.approx(alpha, abs=0.0005)


def test_unanimity_is_one_and_steady_disagreement_is_negative():
    assert krippendorff_alpha(iter([{"yes": 5}, {"no": 5}])) == 1
    assert krippendorff_alpha([{"yes": 1, "no": 1}] * 10) == pytest.approx(-0.9)


@pytest.mark.parametrize(
    "undefined", [[], [{}], [{"yes": 1}, {"no": 1}], [{"no": 5, "yes": 0}, {"no": 5}, {"yes": 1}]]
)
def test_it_is_undefined_without_paired_votes_that_vary(undefined):
    assert krippendorff_alpha(undefined) is None
