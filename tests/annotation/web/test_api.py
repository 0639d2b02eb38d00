import pytest
from django.core.management import call_command
from django.test import Client

from annotation.models import Answer
from annotation.workers import invitations, tokens
from tests.support.importing import ingest
from tests.support.pictures import save_pictures
from tests.support.study import lease, make_project, new_worker, vote

YES = {"answers": [{"position": 0, "content": {"present": True}, "seconds": 1.5}]}


def api(worker):
    headers = {"Authorization": f"Bearer {tokens.worker_token(worker)}"}
    client = Client(headers=headers, enforce_csrf_checks=True)
    return lambda path, body=None: client.post(f"/api/work/{path}", body or {}, "application/json")


def test_a_retry_returns_the_first_receipt_and_other_answers_are_refused(paper):
    post = api(new_worker(paper))
    submit = f"pages/{post('pages', {'stage': 'presence'}).json()['id']}/submit"
    first, retry = post(submit, YES), post(submit, YES)
    changed = post(submit, {"answers": [{"position": 0, "content": {"present": False}}]})

    assert (first.status_code, retry.status_code, changed.status_code) == (200, 200, 409)
    assert first.json() == retry.json()
    assert Answer.objects.values_list("choice", "seconds").get() == ("yes", 1.5)
    assert post("pages", {"stage": "presence"}).status_code == 204


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('{"answers": [{"position": 1, "content": {"present": true}}]}', "only 1 items"),
        ('{"answers": [{"position": 0, "content": {"present": "yes"}}]}', "true or false"),
        ('{"answers": [{"position": 0, "content": {"present": NaN}}]}', "NaN"),
        ('{"answers": [{"position": 0, "content": {}, "seconds": "nan"}]}', "number"),
        ({"answers": YES["answers"] * 2}, "sent twice"),
        ('{"answers": 3}', "list"),
        ("[1", "parse error"),
    ],
)
def test_a_bad_submission_is_refused_with_the_cause(solo, body, cause):
    worker = new_worker(solo)
    response = api(worker)(f"pages/{lease(worker, 'presence').pk}/submit", body)
    assert response.status_code == 400
    assert cause in response.text
    assert not Answer.objects.exists()


@pytest.mark.parametrize("action", ["submit", "renew", "release"])
def test_a_worker_cannot_touch_anothers_page(paper, action):
    theirs = lease(new_worker(paper), "presence")
    assert api(new_worker(paper))(f"pages/{theirs.pk}/{action}", YES).status_code == 404


def test_a_page_tells_nothing_of_earlier_votes(db):
    def items(votes):
        project = make_project("paper", name=f"after {votes}")
        vote(project, votes)
        page = api(new_worker(project))("pages", {"stage": "presence"}).json()
        return [item | {"thumbnail": None} for item in page["items"]]

    assert items("") == items("yyn")


def test_progress_counts_what_this_worker_can_still_answer(db):
    worker = new_worker(make_project("paper", images=3, presence={"page_size": 2}))
    api(worker)(f"pages/{lease(worker, 'presence').pk}/submit", YES)
    lease(worker, "presence")

    headers = {"Authorization": f"Bearer {tokens.worker_token(worker)}"}
    stages = Client(headers=headers).get("/api/work/stages").json()
    assert [(s["name"], s["next"], s["answered"], s["waiting"]) for s in stages] == [
        ("presence", "work", 1, 2),
        ("clicks", "trial", 0, 0),
        ("fine", "work", 0, 0),
    ]


@pytest.fixture
def worker_with_files(db, tmp_path):
    project, _ = ingest("files", save_pictures(tmp_path, 1))
    return new_worker(project)


def test_a_pages_token_reaches_its_own_images_and_no_others(worker_with_files, client):
    media = api(worker_with_files)("pages", {"stage": "presence"}).json()["media"]
    as_worker = f"/work/media/{tokens.worker_token(worker_with_files)}/"

    assert client.get(f"{media}0/thumbnail.jpg")["Content-Type"] == "image/jpeg"
    assert client.get(f"{media}0/tiles/0/0_0.jpg").status_code == 200
    for path in (f"{media}1/thumbnail.jpg", f"{media}0/full.jpg", f"{as_worker}0/thumbnail.jpg"):
        assert client.get(path).status_code == 404


def test_a_thumbnail_keeps_its_path_for_one_worker_and_names_no_image(worker_with_files, client):
    def thumbnail(worker):
        page = api(worker)("pages", {"stage": "presence"}).json()
        api(worker)(f"pages/{page['id']}/submit", YES)
        return page["items"][0]["thumbnail"]

    first, again = thumbnail(worker_with_files), thumbnail(worker_with_files)
    anothers = thumbnail(new_worker(worker_with_files.project))
    assert first == again
    assert "immutable" in client.get(first)["Cache-Control"]

    own_seal, others_seal = first.split("/")[-2], anothers.split("/")[-2]
    next_image = f"{int(own_seal, 16) ^ 1:032x}"
    assert own_seal[20:] != others_seal[20:]
    for seal in others_seal, next_image:
        assert client.get(first.replace(own_seal, seal)).status_code == 404


@pytest.mark.parametrize("end_link", [invitations.revoke_link, invitations.reissue_link])
def test_an_ended_link_reaches_nothing(worker_with_files, client, end_link):
    post, link = api(worker_with_files), tokens.worker_path(worker_with_files)
    page = post("pages", {"stage": "presence"}).json()
    response = client.get(link)
    assert (response.status_code, dict(response.cookies)) == (200, {})

    end_link(worker_with_files, curator=None)
    assert client.get(link).status_code == 403
    assert client.get(f"{page['media']}0/thumbnail.jpg").status_code == 404
    assert client.get(page["items"][0]["thumbnail"]).status_code == 404
    assert post(f"pages/{page['id']}/submit", YES).status_code == 401


def test_a_new_link_is_the_same_voter(paper):
    worker = new_worker(paper)
    api(worker)(f"pages/{lease(worker, 'presence').pk}/submit", YES)
    invitations.reissue_link(worker, curator=None)
    assert api(worker)("pages", {"stage": "presence"}).status_code == 204


def test_an_edited_link_is_nobodys(paper):
    mine, theirs = new_worker(paper), new_worker(paper)
    signature = tokens.worker_token(mine).rpartition(".")[2]
    assert tokens.worker_for(f"{theirs.pk}-{theirs.link_key}.{signature}") is None


def test_the_openapi_schema_is_valid_and_complete(tmp_path):
    file = tmp_path / "schema.yaml"
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", file)
    assert "/api/work/pages/{page_id}/submit" in file.read_text()
