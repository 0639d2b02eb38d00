"""Creates and finds projects, and says who belongs to them."""

from itertools import count
from urllib.parse import unquote

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.utils.text import slugify

from datasets.models import Member, Project
from datasets.study.storing import save_study
from datasets.study.taxonomy import MAX_NAME_LENGTH, Study
from jobs.errors import Refusal

OPERATOR_NAME = "owner"


def operator() -> User:
    """Whoever runs the commands. They own the projects that commands create, and see /admin."""
    return _account(OPERATOR_NAME)


def find_project(name: str) -> Project | None:
    return Project.objects.filter(slug=_slug(name)).first()


def require_project(name: str) -> Project:
    if project := find_project(name):
        return project
    known = ", ".join(Project.objects.order_by("slug").values_list("slug", flat=True)[:20])
    advice = f"The projects are: {known}." if known else "Create it with `impasto ingest`."
    raise Refusal(f"There is no project “{name}”. {advice}")


def check_name(name: str) -> None:
    if not _slug(name) or max(len(name), len(_slug(name))) > MAX_NAME_LENGTH:
        raise Refusal(
            f"A project's name needs a letter or digit, and at most {MAX_NAME_LENGTH} characters."
        )


def create_project(*, name: str, study: Study, owner: User, origin: str = "") -> Project:
    check_name(name)
    try:
        with transaction.atomic():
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


def _account(username: str) -> User:
    # People sign in by link; a password that starts with "!" matches nothing.
    defaults = {"password": "!", "is_staff": username == OPERATOR_NAME}
    return User.objects.get_or_create(username=username, defaults=defaults)[0]


def _slug(name: str) -> str:
    return slugify(name, allow_unicode=True)
