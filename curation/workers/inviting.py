"""Inviting workers together with the study's contact, which they must be able to read."""

from collections.abc import Sequence

from django.db import transaction

from annotation.models import Worker
from annotation.workers import invitations
from common.errors import Refusal
from curation.study import changes
from datasets.changes import lock_project
from datasets.models import Project


@transaction.atomic
def ensure_invited(project: Project, names: Sequence[str], contact: str) -> dict[str, Worker]:
    """By name. Whoever was invited before is the same worker, with the same link."""
    lock_project(project)
    changes.set_contact(project, contact)
    if not project.rules.consent.contact:
        raise Refusal("Give a --contact: workers must know whom to ask about the study.")
    invitations.check_distinct_names(names)
    found = invitations.find_named(project, names)
    for name, worker in found.items():
        if not worker.is_invited:
            raise Refusal(f"“{name}” is a member's or a marketplace worker's name. Use another.")
        if worker.revoked_at or worker.voided_at:
            raise Refusal(
                f"“{name}” was invited before, and then shut out. Let them back in on their page, "
                "under Workers, or leave them out."
            )
    new = [name for name in names if name not in found]
    found.update(zip(new, invitations.invite_workers(project, new), strict=True))
    return {name: found[name] for name in names}
