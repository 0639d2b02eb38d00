"""No GPU is needed: torch's calls fail here with the errors that real ones raise."""

import io
import warnings
import weakref

import pytest
import torch
from django.core.management import call_command

from common.errors import GPU_IS_FULL
from datasets.models import Outline
from impasto import doctor
from jobs.models import Job
from jobs.running import run_job
from jobs.sweeping import MAX_ATTEMPTS
from ml import tasks
from ml.inference import outlines
from ml.training import memory
from ml.vision.materials.context.provider import loading
from ml.vision.nets import hardware
from ml.vision.outlines.grabcut import GrabCutOutliner
from ml.vision.outlines.sam import weights as sam_weights
from tests.support.ellipses import make_ellipses
from tests.support.study import change_study

NO_KERNEL = torch.AcceleratorError(
    "CUDA error: no kernel image is available for execution on the device\nFor debugging consider…"
)
FULL = [
    torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 20.00 MiB. GPU 0 has a total…"),
    torch.AcceleratorError("CUDA error: out of memory\nFor debugging consider…"),
    RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
]


def raising(error):
    def fail(*arguments, **options):
        raise error

    return fail


@pytest.fixture
def gpu(monkeypatch):
    """Call it with what its kernels raise, if anything."""
    ones = torch.ones

    def plug_in(error=None):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch, "ones", raising(error) if error else lambda *s, device: ones(s))

    def forget():
        for cached in (hardware.device, hardware.gpu_fault, hardware.low_precision):
            cached.cache_clear()

    forget()
    yield plug_in
    forget()


def models_finding():
    return doctor._try("models", *doctor.CHECKS["models"])


def test_a_gpu_that_runs_no_kernel_gives_way_to_the_cpu_and_doctor_says_why(gpu):
    gpu(NO_KERNEL)
    assert hardware.device().type == "cpu"
    assert models_finding().found.startswith("CPU")
    assert "no kernel image" in models_finding().found


def test_doctor_says_that_the_driver_is_too_old(gpu, monkeypatch):
    def is_available():
        warnings.warn("The NVIDIA driver on your system is too old. Please update", stacklevel=1)
        return False

    monkeypatch.setattr(torch.cuda, "is_available", is_available)
    assert "driver on your system is too old" in models_finding().found


@pytest.mark.parametrize("error", FULL)
def test_a_full_gpu_is_named_and_not_given_up_on(gpu, error):
    gpu(error)
    assert models_finding().found == "the GPU is out of memory"
    gpu()
    assert hardware.device().type == "cuda"


@pytest.mark.parametrize("error", FULL)
def test_a_full_gpu_is_not_blamed_on_the_weights(monkeypatch, error):
    monkeypatch.setattr(sam_weights, "read_model", raising(error))
    with pytest.raises(type(error)):
        sam_weights.load_sam("facebook/sam2.1-hiera-tiny")
    with pytest.raises(type(error)), loading("google/siglip"):
        raise error


def test_outlines_wait_for_memory_and_none_is_marked_failed(
    transactional_db, tmp_path, monkeypatch
):
    project = make_ellipses(tmp_path)
    change_study(project, outlines={"method": "grabcut"})
    with monkeypatch.context() as patch:
        patch.setattr(GrabCutOutliner, "outline", raising(FULL[0]))
        with pytest.raises(SystemExit):
            call_command("outline", project.slug, stderr=(said := io.StringIO()))
        assert GPU_IS_FULL in said.getvalue()

        tasks.sweep()
        job = Job.objects.get(kind="outline")
        for _ in range(MAX_ATTEMPTS):
            assert Job.objects.filter(pk=job.pk, finished_at=None).update(state="queued")
            run_job(job.pk)
        assert Job.objects.get(pk=job.pk).error == GPU_IS_FULL
    assert not outlines.regions_failed(project).exists()

    tasks.sweep()
    run_job(Job.objects.get(kind="outline", state="queued").pk)
    assert Outline.objects.count() == 2


def test_memory_is_given_back_even_after_a_failure(monkeypatch):
    held, alive_when_emptied = [], []
    monkeypatch.setattr(torch.cuda, "empty_cache", lambda: alive_when_emptied.append(held[-1]()))

    @memory.given_back()
    def train(*, fails):
        network = torch.zeros(1)
        held.append(weakref.ref(network))
        if fails:
            raise torch.OutOfMemoryError("CUDA out of memory.")

    train(fails=False)
    with pytest.raises(torch.OutOfMemoryError):
        train(fails=True)
    assert alive_when_emptied == [None, None]
