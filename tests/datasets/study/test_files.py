import pytest

from common.errors import Refusal
from datasets.study.files import read_study, study_toml


@pytest.fixture
def read(tmp_path):
    def write_and_read(text, encoding="utf-8"):
        (tmp_path / "study.toml").write_text(text, encoding)
        return read_study(str(tmp_path / "study.toml"))

    return write_and_read


def test_the_paper_preset_has_the_papers_taxonomy_and_thresholds():
    study = read_study("paper")
    fine_labels = [label for material in study.materials for label in material.fine_labels]
    presence, fine = study.rules.presence, study.rules.fine

    assert (len(study.materials), len(fine_labels)) == (15, 51)
    assert [m.name for m in study.materials if not m.fine_labels] == ["ground", "skin", "sky"]
    assert all(label.description for label in (*study.materials, *fine_labels))
    assert (presence.votes, presence.threshold, presence.page_size) == (5, 0.8, 40)
    assert (fine.votes, fine.threshold, fine.skip_up_to_area) == (5, 0.7, 5000)


def test_a_file_changes_only_what_it_names(read):
    study = read('preset = "paper"\n[presence]\nvotes = 3\nthreshold = 1\n[materials.smoke]\n')
    assert (study.rules.presence.votes, study.rules.presence.page_size) == (3, 40)
    assert [material.name for material in study.materials] == ["smoke"]


def test_a_written_study_reads_back_the_same_even_with_a_byte_order_mark(read):
    assert read(study_toml(read_study("paper")), "utf-8-sig") == read_study("paper")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[presence]\nvote = 3", r"presence\.vote: there is no such setting"),
        ("[presence]\nthreshold = 80", r"presence\.threshold: .*less than or equal to 1"),
        ("[presence]\nvotes = true", r"presence\.votes: .*integer"),
        ("[fine]\nthreshold = 0.5", r"fine\.threshold: .*greater than 0\.5"),
        ("[materials.Wood]\n[materials.wood]", "More than one material"),
        ("materials = {}", "between 1 and"),
        ('preset = "team"', "preset must be"),
        ("[presence\n", "not valid TOML.*line 1"),
    ],
)
def test_a_mistake_is_named(read, text, cause):
    with pytest.raises(Refusal, match=cause):
        read(text)
