import pytest

from annotation.stages import STAGES
from benchmarks.synthetic import IMAGES, make_study
from curation.quality import offers
from datasets.models import Project


@pytest.mark.parametrize("tried_first", [1, 150])
def test_a_large_project_has_as_many_offers_wherever_they_lie(
    transactional_db, monkeypatch, tried_first
):
    project = make_study("study", 40 / IMAGES).project

    def unanimous_and_settled():
        names = (stage := STAGES["presence"]).choice_names(project)
        unanimous = sorted(it.words for it in offers._unanimous(project, stage, {}, names))
        return unanimous, [it.basis for it in offers._recently_settled(project, stage, {}, names)]

    as_a_small_one = unanimous_and_settled()
    monkeypatch.setattr(Project, "LARGE_FROM_IMAGES", 1)
    monkeypatch.setattr(offers, "LABELS_TRIED_FIRST", tried_first)
    assert list(map(len, as_a_small_one)) == [offers.OFFERS_FOR_A_REASON] * 2
    assert unanimous_and_settled() == as_a_small_one
