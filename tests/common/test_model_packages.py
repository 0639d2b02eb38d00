import fcntl
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import pytest

from common import model_packages
from common.errors import Refusal
from tests.support.site import eventually


@pytest.fixture(autouse=True)
def owed(tmp_path, monkeypatch):
    monkeypatch.setattr(model_packages, "OWED", tmp_path / "owed")
    monkeypatch.setattr(model_packages, "LOCK", tmp_path / "lock")
    monkeypatch.setattr(model_packages, "PACKAGES", ("late_package",))
    monkeypatch.setattr(sys, "meta_path", sys.meta_path.copy())
    monkeypatch.syspath_prepend(tmp_path)
    model_packages.OWED.touch()
    model_packages.guard_imports()
    yield
    sys.modules.pop("late_package", None)


def test_an_import_waits_for_the_installer(tmp_path, capsys):
    with ThreadPoolExecutor(1) as thread, model_packages.LOCK.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert model_packages.why_missing() == model_packages.ARRIVING
        importing = thread.submit(import_module, "late_package")
        eventually(lambda: capsys.readouterr().err)
        (tmp_path / "late_package.py").write_text("IS_WHOLE = True")
        model_packages.OWED.unlink()
    assert importing.result().IS_WHOLE
    assert model_packages.why_missing() == ""


def test_what_a_failed_installer_left_is_not_imported(tmp_path):
    (tmp_path / "late_package.py").touch()
    with pytest.raises(Refusal, match="scripts/setup models"):
        import_module("late_package")
