"""scripts/setup, on a machine whose Pythons are this one under other names and versions."""

import os
import shutil
import subprocess
import sys

import pytest

from impasto import APPS_ROOT

PYTHON = """#!/bin/sh
case "$1 $2" in
"-m venv")
    rm -rf .venv; mkdir -p .venv/bin
    cp "{path}" .venv/bin/python; cp "{path}" .venv/bin/pip ;;
"-m pip")
    echo {name} "$@" >> installs
    case "$*" in *"${{FAILING:-nothing}}"*) exit 1 ;; esac ;;
*)
    exec "{real}" -S -c "import platform, sys, sysconfig
sysconfig.get_config_vars()
sys.version_info, sys.version, sys.executable = {version}, '{text} (main)', '{path}'
platform.python_version = lambda: '{text}'
platform.system, platform.machine = lambda: '{system}', lambda: '{machine}'
$2" ;;
esac
"""


class Machine:
    def __init__(self, root):
        self.root, self.bin, self.system = root, root / "bin", "Linux"
        self.bin.mkdir()
        shutil.copytree(APPS_ROOT / "scripts", root / "scripts")
        (root / "requirements.txt").write_text("one==1\n")
        (root / "pyproject.toml").write_text('project.dependencies = ["one>=1", "torch>=2"]')
        for tool in ("cmp", "cp", "cut", "dirname", "mkdir", "rm"):
            (self.bin / tool).symlink_to(shutil.which(tool))
        self.answer(uname="Linux")

    def write(self, name, script):
        (self.bin / name).write_text(script)
        (self.bin / name).chmod(0o755)

    def answer(self, **replies):
        self.system = replies.get("uname", self.system)
        for name, reply in replies.items():
            self.write(name, f"#!/bin/sh\necho {reply}\n")

    def add_python(self, name, text, machine="arm64"):
        facts = {"version": tuple(map(int, text.split("."))), "text": text, "machine": machine}
        facts |= {"name": name, "path": self.bin / name, "real": sys.executable}
        self.write(name, PYTHON.format(system=self.system, **facts))

    def set_up(self, *part, **variables):
        environment = {"PATH": os.fspath(self.bin), **variables}
        command = [self.root / "scripts/setup", *part]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    @property
    def pip_calls(self):
        log = self.root / "installs"
        return log.read_text().splitlines() if log.exists() else []

    @property
    def installs(self):
        """The Python of each installation of the site's packages."""
        return [call.split()[0] for call in self.pip_calls if "site-requirements" in call]


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def test_it_installs_once_and_again_when_the_pins_change(machine):
    machine.add_python("python3", "3.11.2")
    assert machine.set_up().returncode == machine.set_up().returncode == 0
    assert machine.installs == ["python3"]
    (machine.root / "requirements.txt").write_text("one==2\n")
    machine.set_up()
    assert machine.installs == ["python3"] * 2


@pytest.mark.parametrize(("failing", "status"), [("nothing", 0), ("install", 1)])
def test_an_earlier_install_does_not_override_python(machine, failing, status):
    machine.add_python("python3", "3.11.2")
    machine.add_python("chosen", "3.12.1")
    assert machine.set_up(FAILING=failing).returncode == status
    machine.set_up(PYTHON="chosen")
    machine.set_up()
    assert machine.installs == ["python3", "chosen"]


@pytest.mark.parametrize("version", ["3.10.4", "3.15.0"])
def test_an_unsupported_python_is_named_or_passed_over(machine, version):
    machine.add_python("python3", version)
    [line] = machine.set_up().stderr.splitlines()
    assert "3.11 to 3.14" in line
    assert version in line

    machine.add_python("python3.13", "3.13.0")
    assert "PYTHON=python3 will not do" in machine.set_up(PYTHON="python3").stderr
    machine.set_up()
    assert machine.installs == ["python3.13"]


@pytest.mark.parametrize(
    ("is_arm", "macos", "need"), [("0", "14.5", "Apple silicon"), ("1", "13.6", "macOS 14")]
)
def test_a_mac_without_wheels_is_told_what_it_needs(machine, is_arm, macos, need):
    machine.answer(uname="Darwin", sysctl=is_arm, sw_vers=macos)
    machine.add_python("python3", "3.12.1")
    [line] = machine.set_up().stderr.splitlines()
    assert need in line
    assert machine.installs == []


def test_apple_silicon_passes_over_an_intel_python(machine):
    machine.answer(uname="Darwin", sysctl="1", sw_vers="14.0")
    machine.add_python("python3", "3.12.1", "x86_64")
    machine.add_python("python3.12", "3.12.1")
    machine.set_up()
    assert machine.installs == ["python3.12"]


def test_the_site_comes_without_pytorch_which_is_owed_until_it_is_whole(machine):
    machine.add_python("python3", "3.11.2")
    owed = machine.root / ".venv/models-owed"
    assert machine.set_up("site").returncode == 0
    assert (machine.root / ".venv/site-requirements.txt").read_text() == "one>=1\n"
    assert machine.set_up("models", FAILING="--editable").returncode == 1
    assert owed.exists()
    assert machine.set_up("models").returncode == 0
    assert not owed.exists()


@pytest.mark.parametrize(
    ("has_gpu", "failing", "tries"),
    [(False, "nothing", 1), (False, "whl/cpu", 1), (True, "nothing", 0)],
)
def test_only_a_machine_with_no_gpu_asks_for_the_build_without_cuda(
    machine, has_gpu, failing, tries
):
    machine.add_python("python3", "3.11.2")
    machine.answer(**{"nvidia-smi": "A card"} if has_gpu else {})
    assert machine.set_up("models", FAILING=failing).returncode == 0
    assert sum("whl/cpu" in call for call in machine.pip_calls) == tries
    assert machine.pip_calls[-1].endswith("--editable .")
