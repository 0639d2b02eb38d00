"""A study that is nine tenths done, written straight into the tables. Its votes are made up.

At a scale of 1 it has the paper's 19,325 images, 1.6M presence votes, 324k regions and 4,451
workers. Import this only after `homes.start_django`.
"""

from typing import Any, NamedTuple

from django.db import connection, transaction
from django.db.models import Max, Model
from django.utils import timezone

from annotation.consensus.rules import Agreement, Collect, Threshold, rule_document
from annotation.models import Answer, Page, Question, Standing, Worker
from annotation.workers import consent
from benchmarks.projects import new_project
from datasets.images.embeddings import SEARCH_MODEL
from datasets.images.parts import PARTS
from datasets.models import ImageVector, Maker, Outline, Presence, Project, Region, RegionVector
from datasets.search.matrices import WIDTH

IMAGES, REGIONS, WORKERS = 19_325, 324_000, 4451
VOTES, PAGE = 6, 40
RULES: dict[str, Any] = {"presence": {"page_size": 1}, "consent": {"contact": "The lab"}}
# The veteran has answered all the open questions but these, which are the last in the queue.
LEFT_FOR_THE_VETERAN = 300
POLYGON = [[round(300 + 200 * f, 1) for n in range(30) for f in (n / 30, n * 7 % 30 / 30)]]
POINTS = [[100.5, 300], [300, 120.25], [560, 340], [335, 590]]


class Sql(str):
    """An expression, where any other value is a constant."""


class Synthetic(NamedTuple):
    project: Project
    veteran: Worker


def insert(model: type[Model], source: str, /, **values: Any) -> None:
    """A row for each of `source`. A field that is not given takes its default."""
    fields = [f for f in model._meta.concrete_fields if not f.primary_key or f.name in values]
    cells, constants = [], []
    for field in fields:
        value = values.get(field.name, field.get_default())
        if getattr(field, "auto_now_add", False):
            value = timezone.now()
        cells.append(value if isinstance(value, Sql) else "%s")
        if not isinstance(value, Sql):
            constants.append(field.get_db_prep_save(value, connection))
    columns = ", ".join(connection.ops.quote_name(str(field.column)) for field in fields)
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            # Spares checking each foreign key, which would take most of the time.
            cursor.execute("SET LOCAL session_replication_role = replica")
        select = f"SELECT {', '.join(cells)} FROM {source}".replace(" % ", " %% ")
        cursor.execute(f"INSERT INTO {model._meta.db_table} ({columns}) {select}", constants)


def numbers(count: int) -> str:
    """A table `n` whose column `n` counts from 0."""
    counting = f"SELECT 0 UNION ALL SELECT n + 1 FROM c WHERE n < {count - 1}"
    return f"(WITH RECURSIVE c(n) AS ({counting}) SELECT n FROM c) n"


def next_id(model: type[Model]) -> int:
    return int(model._base_manager.aggregate(last=Max("pk", default=0))["last"]) + 1


def make_study(
    name: str, scale: float, *, materials: int = 15, with_votes: bool = True
) -> Synthetic:
    images = round(IMAGES * scale)
    with transaction.atomic():
        project = new_project(name, images=images, materials=materials, **RULES)
        project.images.update(questions_owed=False)
        workers = _add_workers(project, max(VOTES, round(WORKERS * scale)))
        _add_presence_questions(project)
        if with_votes:
            _add_votes(project, workers)
        _add_regions(project, round(REGIONS * scale))
    if connection.vendor == "postgresql":
        # As it would by itself, in time.
        connection.cursor().execute("VACUUM ANALYZE")
    return Synthetic(project, Worker.objects.get(pk=workers.stop))


def add_boxes(project: Project, count: int, *, source: str = "", **values: Any) -> None:
    """Spread evenly over `source`, whose rows `p` have an image_id and a material_id."""
    source = source or (
        "(SELECT i.id AS image_id, m.id AS material_id "
        "FROM datasets_image i JOIN datasets_material m ON m.project_id = i.project_id "
        f"AND m.position = i.id % 15 WHERE i.project_id = {project.pk}) p"
    )
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT count(*) FROM {source}")
        each = -(-count // cursor.fetchone()[0])
    place = {"image": Sql("p.image_id"), "material": Sql("p.material_id")}
    box = {
        "x0": Sql("100.5 + n.n * 13.25"),
        "y0": 120.25,
        "x1": Sql("560 + n.n * 20.5"),
        "y1": Sql("590 + p.image_id % 700"),
    }
    everywhere = f"{source}, {numbers(each)} ORDER BY p.image_id LIMIT {count}"
    usual = {"origin": "import", "outline_owed": False, "extreme_points": POINTS}
    insert(Region, everywhere, project=project.pk, **place | box | usual | values)


def add_search_vectors(project: Project) -> None:
    """Random bytes, so only for timing, and only on SQLite."""
    tables = (ImageVector, "image", len(PARTS)), (RegionVector, "region", 1)
    with transaction.atomic():
        for table, name, parts in tables:
            rows = f"datasets_{name} s WHERE project_id = {project.pk}"
            values = {name: Sql("s.id"), "numbers": Sql(f"randomblob({parts * WIDTH})")}
            insert(table, rows, project=project.pk, model=SEARCH_MODEL, **values)
        project.images.update(search_owed=False)
        project.regions.update(search_owed=False)


def _add_workers(project: Project, count: int) -> range:
    """Their ids. The one after them is the veteran's."""
    agreed = consent.current_version(project).pk
    names = {"name": Sql("'Worker ' || n.n"), "pseudonym": Sql("'w-' || n.n")}
    insert(Worker, numbers(count + 1), project=project.pk, consent=agreed, **names)
    for stage in ("presence", "clicks", "fine"):
        theirs = f"annotation_worker w WHERE project_id = {project.pk}"
        insert(Standing, theirs, worker=Sql("w.id"), stage=stage, state="qualified")
    veteran = next_id(Worker) - 1
    return range(veteran - count, veteran)


def _add_presence_questions(project: Project) -> None:
    pairs = (
        "datasets_image i JOIN datasets_material m ON m.project_id = i.project_id "
        f"WHERE i.project_id = {project.pk} AND "
    )
    about = {"image": Sql("i.id"), "material": Sql("m.id")}
    asked = about | {
        "project": project.pk,
        "stage": "presence",
        "subject_key": Sql("'image:' || i.id || ':material:' || m.id"),
        "rule": rule_document(Threshold(5, 0.8)),
        "rank": Question.Rank.PART_ANSWERED,
    }
    settled = {"state": "decided", "needed": 0, "votes": VOTES, "probability": 0.99}
    # So an image shows as many materials, however many the study has.
    spread = max(100, 100 * project.materials.count() // 15)
    for outcome, tally, hundredths in [
        ("present", {"yes": 6}, "< 38"),
        ("doubtful", {"yes": 2, "no": 4}, "BETWEEN 38 AND 42"),
        ("absent", {"no": 6}, "> 42"),
    ]:
        those = f"{pairs} i.id % 10 > 0 AND (i.id * 107 + m.id * 13) % {spread} {hundredths}"
        dissent = VOTES - max(tally.values())
        insert(Question, those, **asked | settled, outcome=outcome, tally=tally, dissent=dissent)
        insert(
            Presence, those, **about, state=outcome, by_votes=outcome, votes=tally, origin="worker"
        )
    begun = {"needed": 2, "votes": 1, "tally": {"yes": 1}, "place": Sql("i.id * 100 + m.position")}
    insert(Question, f"{pairs} i.id % 10 = 0", **asked | begun)


def _add_votes(project: Project, workers: range) -> None:
    questions = project.questions.order_by("id").values_list("id", flat=True)
    first_question = questions[0]
    pages = (questions.count() // PAGE + 1) * VOTES
    done = {"stage": "presence", "state": "submitted", "saved_answers": PAGE, "seconds": 60}
    times = dict.fromkeys(("expires_at", "submitted_at"), timezone.now())
    empty: dict[str, Any] = {"question_ids": [], "gold_ids": [], "items": []}
    whose = Sql(f"{workers.start} + n.n % {len(workers)}")
    insert(Page, numbers(pages), worker=whose, **done | times | empty)
    first_page = next_id(Page) - pages

    page = f"((q.id - {first_question}) / {PAGE} * {VOTES} + n.n)"
    vote = {"question": Sql("q.id"), "status": "counted"}
    yes = vote | {"content": {"present": True}, "choice": "yes"}
    no = vote | {"content": {"present": False}, "choice": "no"}
    its = f"annotation_question q, {numbers(VOTES)} WHERE q.project_id = {project.pk}"
    by_the_crowd = {"worker": Sql(f"{workers.start} + {page} % {len(workers)}")}
    on_its_page = {"page": Sql(f"{first_page} + {page}")}
    says_yes = "(q.outcome = 'present' OR q.outcome = 'doubtful' AND n.n < 2)"
    for those, said in (says_yes, yes), (f"NOT {says_yes}", no):
        decided = f"{its} AND q.state = 'decided' AND {those}"
        insert(Answer, decided, **said | by_the_crowd | on_its_page)

    last = project.questions.filter(state="open").order_by("-place")
    cut = last[min(LEFT_FOR_THE_VETERAN, last.count()) - 1].place
    begun = f"{its} AND n.n = 0 AND q.state = 'open' AND q.place"
    insert(Answer, f"{begun} < {cut}", **yes | on_its_page, worker=workers.stop)
    insert(Answer, f"{begun} >= {cut}", **yes | by_the_crowd | on_its_page)


def _add_regions(project: Project, count: int) -> None:
    present = (
        "(SELECT image_id, material_id FROM annotation_question "
        f"WHERE project_id = {project.pk} AND outcome = 'present') p"
    )
    label = Sql("(SELECT min(id) FROM datasets_finelabel f WHERE f.material_id = p.material_id)")
    labelled = {"fine_label": label, "fine_origin": "worker", "fine_state": "labelled"}
    add_boxes(project, count, source=present, origin="worker", support=1, **labelled)
    regions = f"datasets_region r WHERE project_id = {project.pk}"
    outline = {
        "segmentation": POLYGON,
        "area": 20_000,
        "origin": "model",
        "maker": Maker.named("sam").pk,
    }
    insert(Outline, regions, region=Sql("r.id"), **outline)

    settled = {"project": project.pk, "state": "decided", "needed": 0}
    about = {"image": Sql("image_id"), "material": Sql("material_id")}
    key = Sql("'image:' || image_id || ':material:' || material_id")
    clicks = {"stage": "clicks", "rule": rule_document(Collect(1)), "outcome": "collected"}
    insert(Question, present, **settled | about | clicks, subject_key=key)
    fine = {"stage": "fine", "rule": rule_document(Agreement(5, 0.7, 5)), "outcome": "1"}
    insert(
        Question,
        regions,
        **settled | about | fine,
        region=Sql("r.id"),
        subject_key=Sql("'region:' || r.id"),
    )
