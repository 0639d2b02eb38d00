"""Records what each stored presence rests on. No state and no origin changes."""

from collections import defaultdict
from typing import Any

from django.db import migrations
from django.db.models import Exists, F, OuterRef, Q, Subquery, Value
from django.db.models.functions import Coalesce

SAME_PAIR = {"image": OuterRef("image"), "material": OuterRef("material")}
STATEMENTS = {
    "marked it present": "present",
    "marked it absent": "absent",
    "asked for its boxes again": "present",
}


def record_evidence(apps: Any, schema_editor: Any) -> None:
    known = apps.get_model("datasets", "Presence").objects
    regions = apps.get_model("datasets", "Region").objects.filter(**SAME_PAIR)
    questions = apps.get_model("annotation", "Question").objects.filter(
        stage="presence", **SAME_PAIR
    )
    is_gold = Exists(questions.filter(golds__isnull=False, golds__retired_at=None))
    has_imported_region = Exists(regions.filter(origin="import", relabelled_from=None))
    has_accepted_region = Exists(regions.filter(review="accepted"))

    known.filter(origin="worker").update(by_votes=F("state"))
    outcome = Coalesce(Subquery(questions.values("outcome")[:1]), Value(""))
    known.exclude(origin="worker").update(by_votes=outcome)
    # Whether a file also listed such a material is not known: few do.
    by_regions = Q(has_imported_region, state="present") & ~Q(is_gold)
    known.filter(~by_regions, origin="import").update(by_import=F("state"))
    by_regions = Q(has_accepted_region, state="present")
    known.filter(~by_regions, origin="curator").update(by_curator=F("state"))

    for (image_id, material_id), evidence in replay_decisions(apps).items():
        pair = known.filter(image=image_id, material=material_id, origin="curator")
        if "by_import" in evidence:
            pair.exclude(has_imported_region).update(by_import=evidence["by_import"])
        pair.filter(state="present").update(by_curator=evidence["by_curator"])
    known.filter(is_gold, origin="curator").update(by_curator=F("state"))


def replay_decisions(apps: Any) -> dict[tuple[int, int], dict[str, str]]:
    """What curators and files have said, by image and material. Also lets each be undone."""
    changes = apps.get_model("datasets", "Change").objects
    vouches = changes.filter(
        Q(summary__contains="accepted it") | Q(summary="added it"),
        decision=OuterRef("decision"),
        region__isnull=False,
        **SAME_PAIR,
    )
    of_presence = changes.filter(region=None).annotate(
        is_by_region=Exists(vouches), undoes=F("decision__undoes")
    )
    evidence, said_before = defaultdict(lambda: {"by_curator": ""}), {}
    for change in of_presence.order_by("id"):
        pair = change.image_id, change.material_id
        its = evidence[pair]
        said_before[change.decision_id, pair] = its["by_curator"]
        if change.before:
            change.before["by_curator"] = its["by_curator"]
            change.save(update_fields=["before"])
            if change.before["origin"] == "import":
                its["by_import"] = change.before["state"]
        if change.undoes:
            its["by_curator"] = said_before.get((change.undoes, pair), its["by_curator"])
        elif not change.is_by_region or (change.before or {}).get("withdrawn_reviews"):
            its["by_curator"] = STATEMENTS.get(change.summary, its["by_curator"])
    return evidence


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0004_allowances_and_content_warnings"),
        ("datasets", "0005_evidence_of_presence"),
    ]

    operations = [migrations.RunPython(record_evidence, migrations.RunPython.noop)]
