"""Tries each part of an installation for real. It migrates nothing and calls no outside site."""

import shutil
import uuid
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from django.conf import settings
from django.core import checks
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection

from annotation.campaigns import readiness
from annotation.marketplaces import MARKETPLACES, REMOTE
from annotation.marketplaces.base import setting
from annotation.models import Campaign
from common import migrating, model_packages, model_service
from common.errors import first_line, is_out_of_gpu_memory
from common.progress import PhasedProgress
from common.wording import some_of
from datasets.images import repairs
from datasets.images.files import read_file
from datasets.images.repairs import Trouble
from datasets.models import Image
from impasto.celery import app
from impasto.processes import deployment, supervisor
from jobs import pulses

LEAST_FREE_BYTES = 2**30
IMAGES_NAMED = 100
MODEL_SERVICE_SECONDS = 10
REPAIR = "Run `impasto repair`: it makes them again from their originals, and keeps their labels."
# What each is called, and its fix.
IMAGE_TROUBLES = {
    Trouble.LOST: ("files are lost", REPAIR),
    Trouble.MISREAD: ("blank or spoilt", REPAIR),
    Trouble.NO_ORIGINAL: (
        "no original",
        "Give every machine the same IMPASTO_S3_BUCKET or IMPASTO_HOME, or restore a backup; "
        "or run `impasto repair`, and import those files again.",
    ),
    Trouble.DAMAGED: ("the original cannot be read", "Remove those, and import sound copies."),
}


@dataclass(frozen=True)
class Finding:
    part: str
    found: str
    # Empty if all is well.
    fix: str = ""


class Ailment(Exception):
    def __init__(self, found: str, fix: str) -> None:
        self.found, self.fix = found, fix


def examine(progress: PhasedProgress) -> list[Finding]:
    findings = [_try(part, *check) for part, check in CHECKS.items()]
    if findings[0].fix:
        return findings
    if not migrating.is_behind():
        findings += [_try(part, *check) for part, check in CHECKS_OF_THE_DATA.items()]
    # This reads only columns that every released version has, so it needs no migration.
    if Image._meta.db_table in connection.introspection.table_names():
        findings.append(_try("images", partial(_images, progress), "Mend the files first."))
    return findings


def _try(part: str, check: Callable[[], str], usual_fix: str) -> Finding:
    try:
        return Finding(part, check())
    except Ailment as ailment:
        return Finding(part, ailment.found, ailment.fix)
    # Each part's library has errors of its own, and any of them is a finding.
    except Exception as error:
        return Finding(part, first_line(error), usual_fix)


def _database() -> str:
    version = ".".join(map(str, connection.get_database_version()))
    behind = "; the next command will migrate it" if migrating.is_behind() else ""
    return f"{connection.display_name} {version}{behind}"


def _files() -> str:
    name = default_storage.save(f"doctor/{uuid.uuid4().hex}", ContentFile(b"well"))
    read_file(name)
    default_storage.delete(name)
    bucket = getattr(default_storage, "bucket_name", "")
    return f"written, read and deleted in {f's3://{bucket}' if bucket else settings.MEDIA_ROOT}"


def _disk() -> str:
    free = shutil.disk_usage(settings.IMPASTO_HOME).free
    found = f"{free / 2**30:,.1f} GB free in {settings.IMPASTO_HOME}"
    if free < LEAST_FREE_BYTES:
        raise Ailment(found, "Free some space, or move IMPASTO_HOME.")
    return found


def _broker() -> str:
    with app.connection_for_write() as broker:
        broker.ensure_connection(max_retries=0)
    return "Redis answers" if settings.REDIS_URL else "files in the home folder"


def _address() -> str:
    if settings.DEBUG and settings.IMPASTO_URL:
        raise Ailment("debug pages are on", "Unset IMPASTO_DEBUG: they show secrets.")
    if not settings.IMPASTO_IS_BEHIND_PROXY:
        return f"{settings.IMPASTO_URL or 'this machine only'}; paid workers would need HTTPS"
    warnings = checks.run_checks(tags=[checks.Tags.security], include_deployment_checks=True)
    for warning in warnings:
        if warning.id == "security.W009":
            fix = "Set IMPASTO_SECRET_KEY from `openssl rand -base64 48`. That ends every link."
            raise Ailment("the secret key is too short", fix)
        if not warning.is_silenced():
            raise Ailment(str(warning.msg), "See `impasto check --deploy`.")
    return settings.IMPASTO_URL


def _marketplaces() -> str:
    begun = [it for it in REMOTE.values() if any(map(setting, it.required_settings))]
    for market in begun:
        if found := readiness.local_obstacles(market.name):
            problems = " ".join(obstacle.problem for obstacle in found)
            fixes = " ".join(obstacle.fix for obstacle in found)
            raise Ailment(f"{market.title} cannot recruit. {problems}", fixes)
    if not begun:
        return "none is set up"
    return f"{' and '.join(it.title for it in begun)}; the Campaigns page tries the account"


def _models() -> str:
    if missing := model_packages.why_missing():
        raise Ailment("not installed yet", missing)
    from ml.vision.nets import hardware

    try:
        found, fault = hardware.describe(), hardware.gpu_fault()
    except RuntimeError as error:
        if is_out_of_gpu_memory(error):
            raise Ailment("the GPU is out of memory", "`nvidia-smi` shows what holds it.") from None
        raise
    advice = "A build of PyTorch that suits the GPU and its driver would use it"
    return f"{found}. The GPU is not used: {fault}. {advice}" if fault else found


def _workers() -> str:
    if not deployment.has_shared_services() and not supervisor.is_running():
        return "not running; `impasto up` starts them"
    if silent := pulses.silent_roles():
        commands = (f"`impasto {'beat' if r == pulses.BEAT else f'worker {r}'}`" for r in silent)
        fix = (
            f"Start {', '.join(commands)}."
            if deployment.has_shared_services()
            else "See the log of `impasto up`."
        )
        raise Ailment(f"nothing serves {', '.join(silent)}", fix)
    return "every queue is served, and beat runs"


def _model_service() -> str:
    if not settings.IMPASTO_MODEL_SERVICE and not supervisor.is_running():
        if deployment.has_shared_services():
            return "none, so outlines are not shown while people click; see IMPASTO_MODEL_SERVICE"
        return "not running; `impasto up` starts it"
    return str(model_service.call("describe", {}, seconds=MODEL_SERVICE_SECONDS))


def _images(progress: PhasedProgress) -> str:
    images = Image.objects.all()
    if not (faults := repairs.find_faults(images, progress)):
        return "every picture is sound" if images.exists() else "none yet"
    names: dict[Trouble, list[str]] = defaultdict(list)
    for fault, slug, source_name in repairs.named(faults, images):
        names[fault.trouble].append(f"{source_name} ({slug})")
    found = (f"{IMAGE_TROUBLES[each][0]}: {some_of(names[each], IMAGES_NAMED)}" for each in names)
    fixes = dict.fromkeys(IMAGE_TROUBLES[each][1] for each in names)
    raise Ailment("; ".join(found), " ".join(fixes))


def _campaigns() -> str:
    live = list(Campaign.objects.exclude(due_at=None))
    for campaign in live:
        if missing := MARKETPLACES[campaign.marketplace].missing_settings():
            raise Ailment(f"“{campaign}” cannot pay", f"Set {' and '.join(missing)}.")
        if campaign.is_restored:
            raise Ailment(f"“{campaign}” is held since a restore", "Reconcile it on its page.")
        if campaign.trouble:
            raise Ailment(f"“{campaign}”: {campaign.trouble}", "See its page.")
    return f"{len(live)} open"


# Each check, with what to do about an error that it did not expect.
CHECKS = {
    "database": (_database, "Check DATABASE_URL, and that the server is running."),
    "files": (
        _files,
        "Check IMPASTO_HOME; or IMPASTO_S3_BUCKET, AWS_ENDPOINT_URL and the AWS keys.",
    ),
    "disk": (_disk, "Check IMPASTO_HOME."),
    "broker": (_broker, "Check REDIS_URL, and that Redis is running."),
    "address": (_address, "Check IMPASTO_URL."),
    "marketplaces": (_marketplaces, "See docs/guides/run-a-paid-study.md."),
    "models": (_models, "Install PyTorch again: pip install -r requirements.txt"),
    "model service": (
        _model_service,
        "See its log. Deployed, start `impasto models` and check IMPASTO_MODEL_SERVICE. "
        "Until then pages work without it.",
    ),
}
CHECKS_OF_THE_DATA = {
    "workers": (_workers, "Check the database."),
    "campaigns": (_campaigns, "Check the database."),
}
