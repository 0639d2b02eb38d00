import pytest

from curation.imports import at_start
from curation.imports.background import import_job
from curation.imports.encoding_options import encodings_in
from datasets.models import Project
from impasto.management.commands import up
from tests.support.importing import finished, metadata_of, zipped
from tests.support.pictures import save_pictures


@pytest.mark.parametrize("most_before_serving", [0, 1], ids=["in the background", "at once"])
def test_up_imports_in_the_encodings_named(db, tmp_path, monkeypatch, most_before_serving):
    monkeypatch.setattr(at_start, "MOST_IMAGES_BEFORE_SERVING", most_before_serving)
    files = {
        "café.png": (save_pictures(tmp_path / "a", 1) / "00.png").read_bytes(),
        "titles.csv": "file,title\ncafé.png,Été\n".encode("cp1252"),
    }
    (source := tmp_path / "art.zip").write_bytes(zipped(files, "cp850"))
    command = up.Command()
    command.as_json = False
    parser = command.create_parser("impasto", "up")
    options = parser.parse_args(["--encoding", "cp1252", "--zip-encoding", "cp850"])
    command.import_source(str(source), encodings_in(vars(options)))

    project = Project.objects.get()
    for job in import_job.jobs(project.pk):
        finished(job)
    assert metadata_of(project, "title") == {"café.png": ("Été",)}
