"""The seccomp profile of the Compose file, enforced by the kernel on real processes."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from auditor.collect.browser.executable import find_browser
from tests.support.product import ROOT

PROFILE = ROOT / "deploy/seccomp.json"


def confined(profile, *command):
    with tempfile.TemporaryDirectory() as home:
        Path(home).chmod(0o777)
        launcher = [sys.executable, ROOT / "tests/support/confined.py", profile]
        return subprocess.run([*launcher, *command], env={"HOME": home}, capture_output=True, text=True, timeout=200)


def test_the_compose_file_uses_the_profile():
    assert f'"seccomp=./{PROFILE.name}"' in (PROFILE.parent / "compose.yaml").read_text()


def test_chromium_runs_a_page_in_its_sandbox_wherever_it_does_so_without_the_profile():
    page = "data:text/html,<script>document.write(6 * 7)</script>"
    command = (find_browser(None), "--headless", "--disable-background-networking", "--dump-dom", page)
    assert confined(PROFILE, *command).stdout == confined("none", *command).stdout


def test_the_profile_refuses_a_mount_namespace():
    result = confined(PROFILE, shutil.which("unshare"), "--user", "--mount", shutil.which("true"))
    assert "Function not implemented" in result.stderr
