"""The shell scripts, on a PATH of stand-ins that record how they were called."""

import re
import shutil
import subprocess

import pytest

from tests.support.product import ROOT

INPUTS = ("URL", "CONFIG", "SITE", "BASELINE", "FORCE", "JUNIT", "ARGS")


@pytest.fixture
def machine(tmp_path):
    """A folder that is both the virtual environment and, by its `bin`, all of PATH."""
    (tmp_path / "bin").mkdir()
    for name in ("env", "find", "sed", "sort", "tee"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    (tmp_path / "calls").touch()
    return tmp_path


def stand_in(machine, name, code=""):
    path = machine / "bin" / name
    path.write_text(f'#!/bin/sh\necho "{name} $*" >> "{machine}/calls"\n{code}\n')
    path.chmod(0o755)


def run(machine, shell, script, *args, **env):
    environment = {"PATH": str(machine / "bin"), "VENV": str(machine), **env}
    command = [shutil.which(shell), ROOT / "scripts" / script, *args]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def install_browser(machine, *, download_starts):
    """On a machine that has no browser."""
    download = machine / "download"
    download.mkdir()
    stand_in(machine, "id", "echo 0")
    stand_in(machine, "python", f'[ -e "{download}/chrome-headless-shell" ]' if download_starts else "exit 1")
    stand_in(machine, "playwright", f': > "{download}/chrome-headless-shell"; echo "  Install location:    {download}"')
    return run(machine, "sh", "install.sh", "browser")


def calls_of(machine, name):
    return [line for line in (machine / "calls").read_text().splitlines() if line.startswith(name)]


def test_without_apt_the_browser_is_downloaded_without_its_dependencies(machine):
    assert install_browser(machine, download_starts=True).returncode == 0
    assert calls_of(machine, "playwright") == ["playwright install --only-shell chromium"]


def test_where_apt_has_no_headless_shell_it_installs_the_downloads_dependencies(machine):
    stand_in(machine, "apt-get", '[ "$1" = update ]')
    assert install_browser(machine, download_starts=True).returncode == 0
    assert calls_of(machine, "playwright") == ["playwright install --only-shell --with-deps chromium"]


def test_the_libraries_that_the_download_lacks_are_named(machine):
    stand_in(machine, "ldd", r"printf '\tlibnss3.so => not found\n\tlibc.so.6 => /lib64/libc.so.6 (0x1)\n'")
    result = install_browser(machine, download_starts=False)
    assert result.returncode == 1
    assert "needs these libraries:\n  libnss3.so\nInstall" in result.stderr


def run_action(machine, exit_code=0, **inputs):
    stand_in(machine, "auditor", f"printf '%s\\n' \"$@\"; exit {exit_code}")
    env = {f"INPUT_{name}": inputs.get(name.lower(), "") for name in INPUTS}
    return run(machine, "bash", "github_action.sh", AUDITOR="auditor", GITHUB_STEP_SUMMARY=machine / "summary", **env)


def test_the_action_checks_a_lone_url_as_a_page(machine):
    assert run_action(machine, url="pr.test/cart").stdout.splitlines() == ["check", "--markdown", "pr.test/cart"]


def test_the_action_passes_each_input_as_text(machine):
    result = run_action(machine, url="pr.test", config="my $HOME.toml", force="true", args="--smoke\n--wait 2s *")
    expected = ["--base-url", "pr.test", "--config", "my $HOME.toml", "--force", "--smoke", "--wait", "2s", "*"]
    assert result.stdout.splitlines()[2:] == expected


def test_the_action_fails_with_the_check_and_still_writes_the_summary(machine):
    result = run_action(machine, exit_code=1, url="pr.test")
    assert result.returncode == 1
    assert (machine / "summary").read_text() == result.stdout


def test_the_action_never_checks_the_live_site_in_place_of_a_missing_preview(machine):
    assert run_action(machine, config="webmcp.toml").returncode == 2
    assert calls_of(machine, "auditor") == []


def test_the_action_hands_each_input_to_its_script():
    passed = re.findall(r"INPUT_(\w+): \$\{\{ inputs\.(\w+) \}\}", (ROOT / "action.yml").read_text())
    assert passed == [(name, name.lower()) for name in INPUTS]


def test_the_systemd_unit_looks_for_the_download_where_the_docs_put_it():
    (setting,) = re.findall(r"PLAYWRIGHT_BROWSERS_PATH=\S+", (ROOT / "deploy/webmcp-auditor.service").read_text())
    assert f"{setting} " in (ROOT / "docs/deployment.md").read_text()
