"""The product as pip installs it, away from the checkout."""

import shutil
import site
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

from tests.support.kit import enrolled
from tests.support.monitor import serve_config, started
from tests.support.product import ROOT, fetch

OFFLINE = ("--quiet", "--no-deps", "--no-index", "--no-build-isolation")


def run(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, tmp_path_factory):
    """The command, in a new environment that borrows only the dependencies of this one."""
    tmp_path = tmp_path_factory.mktemp(request.param)
    source, home = tmp_path / "source", tmp_path / "venv"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__", "*.db*"))
    run(sys.executable, "-m", "venv", "--without-pip", home)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": home}))
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    pip = (home / "bin/python", "-m", "pip")
    if request.param == "wheel":
        run(*pip, "wheel", *OFFLINE, "--wheel-dir", tmp_path, source)
        (origin,) = tmp_path.glob("*.whl")
        assert any(name.endswith("NOTICE.md") for name in zipfile.ZipFile(origin).namelist())
    else:
        git = ("git", "-C", source, "-c", "user.name=Test", "-c", "user.email=test@example.invalid")
        for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message", "Add all"]):
            run(*git, *step)
        origin = f"git+{source.as_uri()}"
    run(*pip, "install", *OFFLINE, "--ignore-installed", origin, cwd=tmp_path)
    shutil.rmtree(source)
    places = run(home / "bin/python", "-c", "import auditor, dashboards; print(auditor, dashboards)", cwd=tmp_path)
    assert places.count(str(packages)) == 2
    return home / "bin/auditor"


def test_check_works(installed, web, tmp_path):
    web["shop.test"] = enrolled()
    assert "1 tool registered" in run(installed, "check", "shop.test", *web.flags, cwd=tmp_path)


def test_serve_has_its_templates_and_static_files(installed, web, tmp_path):
    web["shop.test"] = enrolled()
    serve_config(tmp_path, network=web.network, sites=["shop.test"])
    with started(tmp_path, "serve", command=installed) as monitor:
        assert "search" in fetch(f"{monitor.swept().url}/sites/shop.test").text
        assert {fetch(f"{monitor.url}/static/{name}").status for name in ("style.css", "app.js", "icon.svg")} == {200}


def test_the_demo_has_its_sites(installed, tmp_path):
    with started(tmp_path, "demo", "--listen", "127.0.0.1:0", command=installed) as demo:
        assert demo.swept().states()["bakery.localhost"] == "healthy"
