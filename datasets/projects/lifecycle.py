"""Creates, finds and renames projects, and says who belongs to them."""

from itertools import count
from urllib.parse import unquote

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone
from django.utils.text import slugify

from common.errors import Refusal
from datasets import changes
from datasets.models import Member, Project, ProjectName
from datasets.projects.studies import save_study
from datasets.study.taxonomy import MAX_NAME_LENGTH, Study

OPERATOR_NAME = "owner"


class AlreadyRemoved(Refusal):
    pass


def operator() -> User:
    """Whoever runs the commands. They own the projects that commands create, and see /admin."""
    return _account(OPERATOR_NAME)


def live_projects() -> QuerySet[Project]:
    return Project.objects.filter(removed_at=None)


def removed_projects() -> QuerySet[Project]:
    """Those that still hold a release or a ledger."""
    holding = Project.objects.filter(Q(releases__isnull=False) | Q(campaigns__isnull=False))
    return Project.objects.filter(pk__in=holding.exclude(removed_at=None).values("pk"))


def answering_to(slug: str) -> QuerySet[Project]:
    """The live one first, then those that were removed, latest first."""
    renamed = ProjectName.objects.filter(slug=slug).values("project")
    named = Project.objects.filter(Q(slug=slug) | Q(pk__in=renamed))
    return named.order_by(F("removed_at").desc(nulls_first=True), "id")


def find_project(name: str, *, removed_too: bool = False) -> Project | None:
    """By any name that it has had."""
    named = answering_to(_slug(name))
    return (named if removed_too else named.filter(removed_at=None)).first()


def require_project(name: str, *, removed_too: bool = False) -> Project:
    if project := find_project(name, removed_too=removed_too):
        return project
    if removed := find_project(name, removed_too=True):
        raise AlreadyRemoved(f"The project “{name}” was removed on {removed.removed_at:%Y-%m-%d}.")
    known = ", ".join(live_projects().order_by("slug").values_list("slug", flat=True)[:20])
    advice = f"The projects are: {known}." if known else "Create it with `impasto ingest`."
    raise Refusal(f"There is no project “{name}”. {advice}")


def check_name(name: str) -> None:
    if not _slug(name) or "\0" in name or max(len(name), len(_slug(name))) > MAX_NAME_LENGTH:
        raise Refusal(
            f"A project's name needs a letter or digit, and at most {MAX_NAME_LENGTH} characters."
        )


def create_project(*, name: str, study: Study, owner: User, origin: str = "") -> Project:
    check_name(name)
    try:
        with transaction.atomic():
            _refuse_if_taken(name)
            project = Project.objects.create(
                name=name.strip(),
                slug=_slug(name),
                rules_document=study.rules.model_dump(),
                origin=origin,
            )
            project.members.create(user=owner, role=Member.Role.OWNER)
            save_study(project, study)
    except IntegrityError as error:
        raise Refusal(f"A project is already named “{name}”. Choose another name.") from error
    return project


@transaction.atomic
def rename(project: Project, name: str) -> None:
    """Its address stays, and it answers to its earlier names too, so that nothing breaks."""
    check_name(name := name.strip())
    changes.lock_project(project)
    _refuse_if_taken(name, but=project)
    if _slug(name) != project.slug:
        project.other_names.get_or_create(slug=_slug(name))
    project.name = name
    project.save(update_fields=["name"])


def mark_removed(project: Project) -> None:
    """Its names lead to it only until another project takes them. Call it under its lock."""
    project.other_names.get_or_create(slug=project.slug)
    project.slug = _slug(free_name(f"{project.slug[: MAX_NAME_LENGTH - 30]} removed {project.pk}"))
    project.removed_at, project.origin = timezone.now(), ""
    project.save(update_fields=["slug", "removed_at", "origin"])


def name_for_origin(origin: str) -> str:
    """The project made from this source, or else a free name: two `images/` never mix."""
    if made := Project.objects.filter(origin=origin).order_by("id").first():
        return made.name
    last_part = unquote(origin).rstrip("/").rpartition("/")[2].replace(":", " ").strip()
    name = last_part.removesuffix(".zip")[: MAX_NAME_LENGTH - 10]
    return free_name(name if _slug(name) else "images")


def free_name(name: str) -> str:
    candidates = (name if number == 1 else f"{name} {number}" for number in count(1))
    return next(candidate for candidate in candidates if not find_project(candidate))


def check_username(username: str) -> None:
    try:
        User._meta.get_field("username").clean(username, None)
    except ValidationError as error:
        raise Refusal(
            f"“{username}” cannot be a user name. Use up to 150 letters, digits and @.+-_"
        ) from error


def add_curator(project: Project, username: str) -> User:
    check_username(username)
    user = _account(username)
    project.members.get_or_create(user=user, defaults={"role": Member.Role.CURATOR})
    return user


def _refuse_if_taken(name: str, *, but: Project | None = None) -> None:
    if (holder := find_project(name)) and holder != but:
        how = "is already named" if _slug(holder.name) == _slug(name) else "still answers to"
        raise Refusal(f"A project {how} “{name}”. Choose another name.")


def _account(username: str) -> User:
    # People sign in by link; a password that starts with "!" matches nothing.
    defaults = {"password": "!", "is_staff": username == OPERATOR_NAME}
    return User.objects.get_or_create(username=username, defaults=defaults)[0]


def _slug(name: str) -> str:
    return slugify(name, allow_unicode=True)
