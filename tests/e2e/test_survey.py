"""A survey of prospects with `auditor check --sites`, and the table of `auditor run`."""

import csv
import io
import socket

import pytest

from tests.support.kit import enrolled, offer, page, text
from tests.support.product import auditor, write_config

FORM = '<form><label>Name <input name="name"></label></form>'
LIST = """Company;Website
Works;works.test
=1+1;brochure.test
Store # 12;forms.test
Käse & Tee;dormant.test
Closed;closed.test
"""


@pytest.fixture(scope="module")
def folder(shared_web, tmp_path_factory):
    folder = tmp_path_factory.mktemp("survey")
    shared_web["works.test"] = enrolled(offer("search", "order"))
    shared_web["brochure.test"] = page(body="<p>Welcome</p>")
    shared_web["forms.test"] = page(body=FORM * 12)
    shared_web["dormant.test"] = enrolled(offer("search", "order") + FORM, days=-3)
    shared_web["closed.test"] = text("Gone", status=503)
    (folder / "prospects.csv").write_text(LIST, "utf-8")
    write_config(folder, network=shared_web.network, defaults={"devices": "desktop"})
    return folder


@pytest.fixture(scope="module")
def survey(folder):
    terminal = {"TTY_COMPATIBLE": "1", "TTY_INTERACTIVE": "1", "TERM": "xterm"}
    return auditor("check", "--sites", "prospects.csv", "--csv", "--config", "config.toml", cwd=folder, env=terminal)


@pytest.fixture(scope="module")
def rows(survey):
    return list(csv.DictReader(io.StringIO(survey.stdout.removeprefix("\ufeff"))))


def test_each_site_has_a_row_with_its_name_and_the_worst_come_first(rows):
    assert [(row["name"], row["state"]) for row in rows] == [
        ("Closed", "down"),
        ("Käse & Tee", "error"),
        ("Store # 12", "warning"),
        ("'=1+1", "warning"),
        ("Works", "healthy"),
    ]


def test_the_kinds_of_site_are_told_apart(rows):
    assert [[row[column] for column in ("kind", "tools", "dormant_tools", "plain_forms")] for row in rows] == [
        ["unknown", "", "", ""],
        ["dormant", "0", "2", "1"],
        ["forms", "0", "0", "12"],
        ["brochure", "0", "0", "0"],
        ["tools", "2", "0", "0"],
    ]


def test_a_row_has_the_worst_finding_the_token_and_the_ratio(rows):
    dormant, works = rows[1], rows[-1]
    assert (dormant["site"], dormant["rule"]) == ("https://dormant.test", "token-expired")
    assert dormant["fix"].startswith("Renew")
    assert "2" < dormant["token_expires"] < works["token_expires"]
    assert works["ratio"] == f"{works['passed']}/{works['total']}"
    assert works["rule"] == ""


def test_a_terminal_shows_progress(survey):
    assert "5/5" in survey.stderr


def test_a_site_without_any_tool_exits_1_with_only_a_warning(folder):
    result = auditor("check", "brochure.test", "--config", "config.toml", cwd=folder)
    assert result.returncode == 1
    assert "warning token-missing" in result.stdout
    assert "No page offers a tool" in result.stdout


def test_the_table_of_run_splits_no_address_and_has_titles(shared_web, tmp_path):
    address = f"long.test/{'shelf/' * 12}"
    shared_web[address] = enrolled(days=-3)
    config = write_config(tmp_path, network=shared_web.network, sites=[{"url": address, "devices": "desktop"}])
    line = auditor("run", "--config", config, env={"COLUMNS": "80"}).stdout
    assert line == f"✗ error  {address}  0 tools  The trial token has expired\n"


def test_run_exits_1_and_blames_no_site_when_no_connection_works(tmp_path):
    # A socket that is bound and does not listen refuses every connection.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        network = {"connect_to": f":443:127.0.0.1:{closed.getsockname()[1]}"}
        sites = [{"url": f"{name}.test", "devices": "desktop", "outage_after": 1} for name in "abc"]
        result = auditor("run", "--config", write_config(tmp_path, network=network, sites=sites))
    assert result.returncode == 1
    assert result.stdout.splitlines() == [f"· not checked  {name}.test" for name in "abc"]
    assert "The monitor itself has a fault" in result.stderr
