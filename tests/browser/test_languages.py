"""Pages in German, French, Japanese and Arabic get the verdicts that English ones do."""

import json

import pytest

from tests.support.kit import (
    SEARCH,
    enrolled,
    iframe,
    inject,
    later,
    offer,
    page,
    redirect,
    register,
    script,
    token,
    tool,
)
from tests.support.product import audit, finding, names, rules

# A description, the path of a login, and a button's label.
WORDS = {
    "de": ("Die Größe.", "anmelden", "Alle akzeptieren"),
    "fr": ("Le thé, à 80 °C.", "connexion", "Tout accepter"),
    "ja": ("靴のサイズ。", "ログイン", "すべて同意する"),
    "ar": ("مقاس الحذاء.", "دخول", "قبول الكل"),
}
GERMAN = WORDS["de"][0]
HELD = '<script type="text/plain" data-category="tools" data-src="/tools.js"></script>'


def described(words, name="find"):
    return tool(name, properties={"size": {"type": "string", "description": words}}, required=())


def form(words):
    field = f'<input name="size" toolparamdescription="{words}" required>'
    return f'<form toolname="ask" tooldescription="{words}">{field}</form>'


def descriptions(tools):
    return [tool.input_schema["properties"]["size"]["description"] for tool in tools]


@pytest.fixture(scope="module")
def reports(shared_web, tmp_path_factory):
    web, sites = shared_web, []
    for language, (words, login, label) in WORDS.items():
        host = f"{language}.shop.test"
        web[host] = enrolled(offer(described(words)) + form(words))
        web[f"{host}/account"] = redirect(f"/{login}")
        web[f"{host}/{login}"] = enrolled(SEARCH + '<form><input name="p" type="password"></form>')
        web[f"{host}/consent"] = enrolled(f'<button>?</button><div role="dialog"><button>{label}</button></div>{HELD}')
        sites.append({"url": host, "pages": ["/", "/account", "/consent"]})
    nested = {}
    for _ in range(200):
        nested = {"type": "object", "properties": {"größe": nested}}
    others = {
        "frames": enrolled(offer(described(GERMAN)) + iframe("/own") + iframe("https://de.shop.test/", allow="tools")),
        "timer": enrolled(later(9000, register(described(GERMAN)))),
        "late-token": page(body=later(500, inject(token("late-token.test")) + register(described(GERMAN)))),
        "expired": enrolled(offer(described(GERMAN)), days=-1),
        "input": enrolled(script(f"onkeydown=()=>{register(described(GERMAN))}")),
        "bare": enrolled(offer({"name": "help", "description": "Hilfe für Gäste."})),
        "deep": enrolled(offer(tool("find", properties=nested["properties"], required=()))),
        "login-box": redirect("/start"),
        "user-name": redirect("/kennung"),
        "lapsed": enrolled(SEARCH + '<a href="/account/login">Anmelden</a>'),
        "signed-in": enrolled(SEARCH + '<a href="/logout">Abmelden</a><input type="password" aria-label="Kennwort">'),
    }
    for name, reply in others.items():
        web[f"{name}.test"] = reply
    web["frames.test/own"] = enrolled(offer(described("Die Länge.")))
    web["login-box.test/start"] = enrolled(SEARCH + '<header><input type="password" aria-label="Kennwort"></header>')
    web["user-name.test/kennung"] = enrolled('<input autocomplete="username" aria-label="Kennung">')
    state = tmp_path_factory.mktemp("login") / "state.json"
    state.write_text(json.dumps({"cookies": [], "origins": []}))
    for name in others:
        sites.append(
            {"url": f"{name}.test"} | ({"storage_state": str(state)} if name in ("lapsed", "signed-in") else {})
        )
    return audit(web, *(site | {"devices": "phone"} for site in sites))


@pytest.mark.parametrize("language", WORDS)
def test_the_schemas_of_scripts_and_forms_are_read(reports, language):
    report = reports[f"{language}.shop.test"]
    assert descriptions(report.tools) == [WORDS[language][0]] * 2
    assert report.complete
    assert rules(report) == []


def test_each_frame_has_its_own_schema_under_one_name(reports):
    assert sorted(descriptions(reports["frames.test"].tools)) == [GERMAN, GERMAN, GERMAN, "Die Länge."]


@pytest.mark.parametrize("name", ["timer", "late-token"])
def test_the_schema_of_a_late_tool_is_read(reports, name):
    assert descriptions(reports[f"{name}.test"].tools) == [GERMAN]


@pytest.mark.parametrize("name", ["expired", "input"])
def test_the_schema_of_a_dormant_tool_is_read(reports, name):
    assert descriptions(reports[f"{name}.test"].dormant_tools) == [GERMAN]


def test_a_tool_without_a_schema_is_known_to_have_none(reports):
    (found,) = reports["bare.test"].tools
    assert (found.input_schema, found.schema_unknown, found.truncated) == (None, False, False)


def test_a_schema_past_the_limit_is_still_called_that(reports):
    assert "past the limit" in finding(reports["deep.test"], "evidence-cut-short").message


@pytest.mark.parametrize(
    "url", [*(f"{language}.shop.test/account" for language in WORDS), "user-name.test", "lapsed.test"]
)
def test_a_login_is_known_by_its_structure(reports, url):
    assert rules(reports[url]) == ["page-blocked"]


@pytest.mark.parametrize("url", ["login-box.test", "signed-in.test"])
def test_a_password_field_beside_the_content_is_no_login(reports, url):
    assert names(reports[url].tools) == ["search"]


@pytest.mark.parametrize("language", WORDS)
def test_the_button_that_gives_consent_is_named(reports, language):
    fix = finding(reports[f"{language}.shop.test/consent"], "no-tools").fix
    assert f'click = "text={WORDS[language][2]}"' in fix
