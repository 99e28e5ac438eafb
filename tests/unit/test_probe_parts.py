"""Which edits of a response change the probe's fingerprint."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from auditor.collect.probe.markup import MAX_ELEMENTS, relevant_fragments
from auditor.collect.probe.parts import MAX_SPLIT_CHARACTERS, document_parts, header_parts, script_parts
from auditor.model.probe import OTHER_INLINE_PART
from tests.support.kit import inject, meta, register, token

URL = "https://shop.test/"
TOKEN = token("shop.test")
INJECTED = token("widget.test", isThirdParty=True)
OTHER_TRIAL = token("ads.test", feature="Advertising")
PAGE = f"""<!doctype html><html><head><title>Shop <b></title>
{meta(TOKEN)}{meta(OTHER_TRIAL)}<meta name="csrf-token" content="csrf1">
<meta http-equiv="Content-Security-Policy" content="script-src 'self' 'nonce-nonce1'">
<link rel="modulepreload" href="/chunk.111.js"><link rel="stylesheet" href="/style.111.css">
<script type="module" src="/main.111.js?v=1" nonce="nonce1"></script>
</head><body><h1>Tea of the day</h1><!-- <iframe src="/commented"></iframe> -->
<noscript><iframe src="https://tags.test/fallback"></iframe></noscript>
<iframe title="a > b" src="https://widget.test/chat?session=session1" allow="tools"></iframe>
<form action="/newsletter"><input name="email"></form>
<form toolname="book" tooldescription="Books a table." action="/book?id=session1">
<p>Eleven tables left</p><input type="hidden" name="csrf1" value="csrf1">
<label>Guests <input name="guests" type="number" max="8" value="2" required></label>
<select name="room"><option value="garden">Garden</select></form>
<script>{inject(INJECTED)} import("/entry.111.js")</script>
<script>window.state = {{headline: "Sencha"}}</script>
<script nonce="nonce1">const csrfToken = "csrf1", now = 1798272000123; // rendered 2026-12-26T08:00:00Z
{register("search", "track")}</script></body></html>"""


def page_parts(html):
    return document_parts(URL, relevant_fragments(html))


def differing(before, after):
    return {name for name in before.keys() | after.keys() if before.get(name) != after.get(name)}


def parts_changed_by(old, new):
    assert old in PAGE
    return differing(page_parts(PAGE), page_parts(PAGE.replace(old, new)))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("nonce1", "nonce2"),
        ("csrf1", "csrf2"),
        ("session1", "session2"),
        ("1798272000123", "1798272060456"),
        ("2026-12-26T08:00:00Z", "2026-12-27T09:01:00Z"),
        ("Tea of the day", "Coffee <a href='/x'>of the week</a>"),
        ("Sencha", "Matcha"),
        ("Eleven tables", "Two tables"),
        ('value="2"', 'value="3"'),
        ('name="email"', 'name="address"'),
        ("style.111", "style.222"),
        ("/commented", "/other"),
        ("/fallback", "/other"),
        (meta(OTHER_TRIAL), ""),
    ],
    ids=lambda text: text[:20],
)
def test_what_cannot_affect_tools_changes_nothing(old, new):
    assert parts_changed_by(old, new) == set()


@pytest.mark.parametrize(
    ("old", "new", "part"),
    [
        (TOKEN, token("shop.test", days=5), "tokens"),
        (TOKEN, TOKEN[:-8], "tokens"),
        (meta(TOKEN), "<div></div>" + meta(TOKEN), "tokens"),
        (meta(TOKEN), f"<!-- {meta(TOKEN)} -->", "tokens"),
        ('http-equiv="origin-trial"', 'name="origin-trial"', "tokens"),
        (INJECTED, token("widget.test", days=5, isThirdParty=True), "tokens in scripts"),
        ("script-src 'self'", "script-src 'none'", "meta policy"),
        (' allow="tools"', "", "frames"),
        ('allow="tools"', 'allow="tools https://other.test"', "frame grants"),
        ("widget.test/chat", "other.test/chat", "frames"),
        ("<h1>", "<iframe src='https://video.test'></iframe><h1>", "other frames"),
        ('toolname="book"', "", "forms"),
        ("Books a table.", "Books a room.", "forms"),
        (" required", "", "form fields"),
        ('max="8"', 'max="6"', "form bounds"),
        ('value="garden"', 'value="hall"', "form choices"),
        ("Guests ", "People ", "form labels"),
        ("main.111", "main.222", "scripts"),
        ("chunk.111", "chunk.222", "scripts"),
        ("entry.111", "entry.222", "scripts"),
        ("?v=1", "?v=2", "script version"),
        ('type="module"', 'type="text/plain"', "script version"),
        ('<script nonce="nonce1">', "<script>", "inline script tags"),
        (register("search", "track"), register("search"), "code"),
        ('"track"', '"trace"', "code value"),
        ('"string"', '"number"', "code value"),
        ('"search", "description"', '"search" "description"', "code"),
        ('import("/entry.111.js")', 'import("/entry.111.js"', "code"),
        ("window.state = {", "window.state = ", OTHER_INLINE_PART),
    ],
    ids=lambda text: text[:20],
)
def test_what_can_affect_tools_changes_its_part(old, new, part):
    assert any(name.startswith(part) for name in parts_changed_by(old, new))


def test_the_letter_case_and_quotes_of_markup_do_not_matter():
    assert parts_changed_by(meta(TOKEN), f"<META CONTENT='{TOKEN}'\r\nHTTP-EQUIV=Origin-Trial />") == set()


def test_live_data_in_a_script_is_in_another_part_than_its_tools():
    def parts(visitors, *tools):
        return script_parts(f"const visitors = {visitors};" + register(*tools))

    live = differing(parts(1, "search"), parts(2, "search"))
    renamed = differing(parts(1, "search"), parts(1, "find"))
    assert live
    assert renamed - live


CODE = """import {search} from "./search.js";
// Registers the tools.
const token = "abc", limits = {maxTokens: 5, pattern: /["']/, größe: 1.5};
for (const tool of [search, {name: `find`, description: "Trouve, en un clic; 色"}]) {
  document.modelContext.registerTool(tool);
}"""


@pytest.mark.parametrize("mark", [*";,{}()[]:=`"])
def test_each_lost_punctuation_mark_changes_a_part(mark):
    places = [index for index, character in enumerate(CODE) if character == mark]
    assert places
    for index in places:
        assert script_parts(CODE[:index] + CODE[index + 1 :]) != script_parts(CODE), CODE[index - 20 : index + 1]


@given(st.integers(0, len(CODE) - 1))
def test_any_lost_character_counts_apart_from_white_space_and_a_per_request_value(index):
    is_ignored = CODE[index].isspace() or index - CODE.index("abc") in range(3)
    assert is_ignored or script_parts(CODE[:index] + CODE[index + 1 :]) != script_parts(CODE)


@pytest.mark.parametrize(("old", "new"), [("maxTokens: 5", "maxTokens: 6"), ("tools.\n", "tools. "), ('"abc"', '"abc')])
def test_a_small_edit_of_code_changes_a_part(old, new):
    assert script_parts(CODE.replace(old, new)) != script_parts(CODE)


def test_indentation_and_line_endings_change_nothing():
    assert script_parts(CODE.replace("\n  ", "\n\n\t").replace(";\n", ";\r\n")) == script_parts(CODE)


def test_punctuation_within_live_text_leaves_the_structure_as_it_is():
    before, after = (script_parts(f'const headline = "{text}";') for text in ("Tea", "Tea, {hot}; or iced"))
    assert before["code"] == after["code"]


def test_a_trial_token_in_a_script_counts_although_a_csrf_token_does_not():
    assert script_parts('const token = "one"') == script_parts('const token = "two"')
    assert script_parts(f'const token = "{TOKEN}"') != script_parts(f'const token = "{INJECTED}"')


def test_any_change_in_a_large_bundle_counts():
    padding = "x;" * MAX_SPLIT_CHARACTERS
    assert script_parts(padding + "max=1") != script_parts(padding + "max=2")


@pytest.mark.parametrize(
    ("name", "value"),
    [("origin-trial", TOKEN), ("permissions-policy", "tools=()"), ("origin-agent-cluster", "?0\udcff")],
    ids=["token", "policy", "not UTF-8"],
)
def test_a_policy_header_is_a_part(name, value):
    assert differing(header_parts({}), header_parts({name: value})) == {f"header {name}"}


def test_a_nonce_a_report_address_and_other_headers_change_nothing():
    def parts(value):
        policy = f"script-src 'nonce-{value}'; report-uri /report?id={value}"
        return header_parts({"content-security-policy": policy, "date": value, "set-cookie": value})

    assert parts("one") == parts("two")


def test_the_number_of_elements_is_bounded():
    assert len(relevant_fragments("<script></script>" * (MAX_ELEMENTS + 1))) == MAX_ELEMENTS


MARKUP = st.sampled_from(
    [
        *"<>=\"'/ \n\0&",
        "<!--",
        "-->",
        "<![",
        "<script",
        "</script>",
        "<form toolname",
        "<iframe src=",
        "//[",
        "<base href=",
    ]
)


@given(st.lists(MARKUP | st.text(max_size=3), max_size=30).map("".join))
def test_broken_markup_after_a_token_does_not_hide_it(broken):
    assert page_parts(meta(TOKEN) + broken)["tokens"] == page_parts(meta(TOKEN))["tokens"]
