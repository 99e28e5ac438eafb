"""The README's commands, as a new user runs them."""

import re
import shlex
import subprocess

from tests.support.kit import offer, page, text
from tests.support.monitor import started
from tests.support.product import ROOT, auditor, eventually

README = (ROOT / "README.md").read_text("utf-8")
LINES = [line for block in re.findall(r"(?ms)^```sh\n(.*?)^```", README) for line in block.splitlines()]


def test_the_make_targets_exist():
    targets = [shlex.split(line, comments=True)[1] for line in LINES if line.startswith("make ")]
    plans = [subprocess.check_output(["make", "--dry-run", target], cwd=ROOT, text=True) for target in targets]
    assert "auditor demo" in plans[0]
    assert "pytest" in plans[1]


def test_the_commands_lead_to_an_alert_about_ones_own_site(web, tmp_path):
    web[web.local("/")], web[web.local("/hook")] = page(body=offer("search", "track")), text("ok")
    ours = {"localhost:3000": web.local("/"), "https://hooks.example/webmcp": web.local("/hook"), "30s": "2s"}
    commands = [shlex.split(line, comments=True)[1:] for line in LINES if line.startswith("auditor ")]
    check, init, serve = ([ours.get(word, word) for word in command] for command in commands)
    assert "2 tools registered" in auditor(*check, cwd=tmp_path).stdout
    assert auditor(*init, cwd=tmp_path).returncode == 0
    with (tmp_path / "config.toml").open("a") as config:
        config.write('[dashboard]\nlisten = "127.0.0.1:0"\n')
    with started(tmp_path, *serve) as monitor:
        monitor.swept()
        web[web.local("/")] = page(body=offer("search"))
        (change,) = eventually(lambda: web.requests("/hook"))[0].json()["data"]["changes"]
    assert change["tool"] == "track"
    assert change["kind"] == "removed"
    assert change["class"] == "breaking"
