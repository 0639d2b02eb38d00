import subprocess
import sys
import zipfile
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from impasto import APPS_ROOT
from tests.support.pictures import save_pictures
from tests.support.site import Installation


class FromWheel(Installation):
    def command(self, *arguments):
        return [sys.executable, "-P", "-m", "impasto", *map(str, arguments)]


def test_the_wheel_runs_outside_the_checkout_beside_another_datasets(tmp_path):
    build = [
        sys.executable,
        "-m",
        "build",
        "--wheel",
        "--no-isolation",
        "--outdir",
        tmp_path,
        APPS_ROOT,
    ]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name.split("/")[0].split("-")[0] for name in wheel.namelist()} == {"impasto"}
        wheel.extractall(packages := tmp_path / "packages")
    (packages / "datasets").mkdir()
    (packages / "datasets/__init__.py").write_text("raise ImportError('This is not Impasto')")
    (packages / "impasto/_apps/static/only-here.txt").write_text("from the wheel")

    site = FromWheel(tmp_path / "home", PYTHONPATH=str(packages))
    with site.up(save_pictures(tmp_path / "images", 1)) as running:
        browser = build_opener(ProxyHandler({}), HTTPCookieProcessor())
        assert b"Extreme clicks" in browser.open(running.sign_in).read()
        assert browser.open(f"{running.url}/static/only-here.txt").read() == b"from the wheel"
