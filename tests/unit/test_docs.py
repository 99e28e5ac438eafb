"""The docs name all that the product has, and what they show works."""

import base64
import json
import re
import textwrap
import tomllib
from typing import get_args

import click
import pytest
from pydantic import BaseModel

from auditor.alerts.receivers.standard import Standard
from auditor.alerts.signing import signed_headers
from auditor.cli import main
from auditor.config import Config, load_config
from auditor.model.base import utcnow
from auditor.model.events import Event, EventType, FindingEvent, RatioChanged, ToolsChanged
from auditor.model.report import Report
from auditor.rules import RULES
from dashboards.app import ACTIONS, PAGES
from dashboards.metrics import GAUGES
from scripts.rules_doc import rules_doc
from tests.support.product import ROOT, SECRET

PAGES_OF_DOCS = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")])


def read(name):
    return (ROOT / name).read_text("utf-8")


def blocks(name, language):
    return list(map(textwrap.dedent, re.findall(rf"(?ms)^ *```{language}\n(.*?)^ *```", read(name))))


def commands(group=main, prefix="auditor"):
    for name in group.list_commands(click.Context(group)):
        command = group.get_command(click.Context(group), name)
        if isinstance(command, click.Group):
            yield from commands(command, f"{prefix} {name}")
        else:
            yield f"{prefix} {name}", command


def fields(annotation):
    """The names of a model's fields, and of those within them."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        public = {name: field for name, field in annotation.model_fields.items() if not field.exclude}
        return {each for name, field in public.items() for each in (name, *fields(field.annotation))}
    return {name for inner in get_args(annotation) for name in fields(inner)}


@pytest.mark.parametrize(("name", "command"), list(commands()))
def test_every_command_and_option_is_documented(name, command):
    options = [flag for each in command.params for flag in each.opts if flag.startswith("--")]
    assert [word for word in (name, *options) if not re.search(rf"`{word}[ `]", read("docs/commands.md"))] == []


def test_every_config_key_is_in_the_example():
    example = read("config.example.toml")
    assert [key for key in fields(Config) if not re.search(rf"\b{key} = |[\[.]{key}\]", example)] == []


def test_the_example_config_states_the_defaults():
    example, default = load_config(ROOT / "config.example.toml"), Config()
    own = {"database", "sites", "webhooks"}
    assert example.model_dump(exclude=own) == default.model_dump(exclude=own)


def test_the_example_config_loads_with_every_optional_key(tmp_path, web):
    path = tmp_path / "config.toml"
    path.write_text(read("config.example.toml").replace("\n#: ", "\n"))
    (tmp_path / "sites.csv").write_text(blocks("docs/config.md", "csv")[0].replace("shop.", "other."))
    (tmp_path / "ca.pem").write_bytes(web.ca_file.read_bytes())
    config = load_config(path)
    assert [(site.key, site.tags) for site in config.sites] == [
        ("https://shop.example", ["client-a"]),
        ("https://other.example", ["acme", "shops"]),
    ]
    assert config.sites[0].calls[0].contains == ["Sencha"]


def test_the_compose_config_loads():
    assert load_config(ROOT / "deploy/config/config.toml").dashboard.password


@pytest.mark.parametrize("name", ["docs/config.md", "docs/deployment.md", "docs/alerts.md"])
def test_toml_in_the_docs_loads(name, tmp_path):
    for block in blocks(name, "toml"):
        (tmp_path / "config.toml").write_text(block)
        assert tomllib.loads(block).keys() <= load_config(tmp_path / "config.toml").model_fields_set


@pytest.mark.parametrize("name", ["team", "agency", "dependent"])
def test_the_config_of_each_guide_loads(name, tmp_path, monkeypatch):
    for variable, value in {
        "SLACK_URL": "https://chat.example/hook",
        "SMTP_PASSWORD": "x",
        "WEBHOOK_SECRET": SECRET,
    }.items():
        monkeypatch.setenv(variable, value)
    for file, language in (("config.toml", "toml"), ("sites.csv", "csv")):
        (tmp_path / file).write_text("".join(blocks(f"docs/guides/{name}.md", language)))
    config = load_config(tmp_path / "config.toml")
    assert config.sites
    assert config.webhooks


def test_the_rules_page_is_current():
    assert read("docs/rules.md") == rules_doc(), "run `make docs`"
    assert [rule for rule in RULES if f"| `{rule}` |" not in rules_doc()] == []


def test_every_route_metric_and_report_field_is_documented():
    routes = [re.sub(r":.*\}\}", "}", route) for route in (*PAGES, *ACTIONS)]
    metrics = [gauge.name for gauge in GAUGES]
    assert [name for name in (*routes, *metrics, *fields(Report)) if f"`{name}`" not in read("docs/api.md")] == []


def test_the_payloads_shown_are_whole():
    models = {"tools.changed": ToolsChanged, "finding.opened": FindingEvent, "ratio.changed": RatioChanged}
    shown = [json.loads(block) for block in blocks("docs/alerts.md", "json")]
    assert [payload["type"] for payload in shown] == list(models)
    for payload in shown:
        dashboard, _, event_id = payload["data"]["link"].rpartition("changes/")
        event = Event.of(payload["type"], payload["timestamp"], models[payload["type"]](**payload["data"]))
        assert Standard().payload(event.model_copy(update={"id": event_id}), dashboard) == payload
    assert all(f"| `{kind}` |" in read("docs/alerts.md") for kind in get_args(EventType))


def test_the_receiver_shown_verifies_our_signature():
    receiver = {}
    exec(blocks("docs/alerts.md", "python")[0], receiver)
    headers = signed_headers("evt_1", b'{"a": 1}', base64.b64decode(SECRET.removeprefix("whsec_")), utcnow())
    assert receiver["verified"](SECRET, b'{"a": 1}', headers) == {"a": 1}
    with pytest.raises(Exception, match="No matching signature"):
        receiver["verified"](SECRET, b'{"a": 2}', headers)


@pytest.mark.parametrize("page", PAGES_OF_DOCS, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, _, anchor in (link.partition("#") for link in re.findall(r"\]\((?!https:)(.*?)\)", page.read_text())):
        path = page.parent / (target or page.name)
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
