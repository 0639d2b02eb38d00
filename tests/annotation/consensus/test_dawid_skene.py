import numpy as np
import pytest

from annotation.consensus.dawid_skene import dawid_skene, vote_shares

CAREFUL = np.full((3, 3), 0.05) + 0.85 * np.eye(3)
ALWAYS_FIRST = np.array([[1.0, 0, 0]] * 3)
OFF_BY_ONE = np.roll(CAREFUL, 1, axis=1)
CROWD = np.array([CAREFUL, CAREFUL, CAREFUL, ALWAYS_FIRST, ALWAYS_FIRST, OFF_BY_ONE])


@pytest.fixture(scope="module")
def crowd():
    chance = np.random.default_rng(0)
    truth = chance.choice(3, size=3000, p=[0.2, 0.3, 0.5])
    items, workers = np.indices((len(truth), len(CROWD))).reshape(2, -1)
    bounds = CROWD[workers, truth[items]].cumsum(axis=1)
    return items, workers, (chance.random((len(items), 1)) > bounds).sum(axis=1), truth


def test_each_label_has_its_share_of_an_items_votes():
    shares = vote_shares([0, 0, 0, 1, 1], [2, 0, 2, 2, 1])
    assert np.allclose(shares, [[1 / 3, 0, 2 / 3], [0, 1 / 2, 1 / 2]])


def test_it_sees_through_workers_who_mislead_the_majority(crowd):
    items, workers, labels, truth = crowd
    assert np.mean(vote_shares(items, labels).argmax(axis=1) == truth) < 0.8
    assert np.mean(dawid_skene(items, workers, labels).labels == truth) > 0.97


def test_it_recovers_each_workers_confusions(crowd):
    assert dawid_skene(*crowd[:3]).confusions == pytest.approx(CROWD, abs=0.04)


def test_wrong_labels_have_the_lower_posteriors(crowd):
    estimate = dawid_skene(*crowd[:3])
    sureness, right = estimate.posteriors.max(axis=1), estimate.labels == crowd[3]
    assert sureness[~right].mean() < sureness[right].mean() - 0.1


def test_an_item_with_no_votes_gets_the_priors():
    estimate = dawid_skene(np.repeat([0, 1, 2, 4], 2), [0, 2] * 4, [1] * 6 + [0] * 2)
    assert estimate.posteriors[3] == pytest.approx([0.25, 0.75], abs=0.01)
    assert estimate.confusions.sum(axis=2) == pytest.approx(np.ones((3, 2)))


def test_thousands_of_votes_on_an_item_do_not_underflow():
    items, workers = np.indices((20, 3000)).reshape(2, -1)
    slips = np.random.default_rng(0).random(len(items)) < 0.4
    assert dawid_skene(items, workers, (items % 2) ^ slips).labels.tolist() == [0, 1] * 10


def test_no_votes_are_refused():
    with pytest.raises(ValueError, match="no votes"):
        dawid_skene([], [], [])
