"""Saving a baseline, reading it, and comparing a check with it."""

import copy
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from auditor.check.baseline_file import read_baseline, write_baseline
from auditor.config import ConfigError
from auditor.diff.baseline import Baseline, compare
from auditor.model.page_key import PageKey
from auditor.model.policy import Ignores
from tests.support.reports import SHOP, a_report, a_tool

PREVIEW = "https://pr-7.previews.test/"
# As the first release saved it, with no screens and no script.
FIRST_RELEASE = {
    "schema": 1,
    "pages": [
        {
            "url": SHOP,
            "scenario": None,
            "tools": [
                {
                    "name": "search",
                    "kind": "imperative",
                    "title": None,
                    "description": "Does search.",
                    "input_schema": None,
                    "output_schema": None,
                    "annotations": {},
                    "frame": SHOP,
                    "in_top_frame": True,
                }
            ],
        }
    ],
}


def compared(baseline, *reports):
    saved = Baseline.model_validate(baseline) if isinstance(baseline, dict) else Baseline.of([baseline])
    return compare(saved, [(report, Ignores()) for report in reports])


def kinds(comparison):
    return {change.tool: change.kind for change in comparison.changes}


def test_a_missing_tool_breaks():
    comparison = compared(a_report("search", "track"), a_report("search"))
    assert kinds(comparison) == {"track": "removed"}
    assert comparison.breaks


def test_an_unknown_tool_is_not_removed_but_other_missing_tools_are():
    comparison = compared(a_report("search", "track"), a_report(unknown_tools=["search"]))
    assert kinds(comparison) == {"track": "removed"}
    assert comparison.unknown_tools == ["search"]


def test_an_incomplete_visit_removes_no_tool():
    comparison = compared(a_report("search"), a_report(complete=False))
    assert comparison.changes == []
    assert comparison.unknown_tools == ["search"]


def test_a_screen_that_gave_no_verdict_shows_no_change():
    saved = a_report("search", a_tool("sidebar", devices=["desktop"]))
    comparison = compared(saved, a_report(a_tool("search", devices=["phone"]), devices=["phone"]))
    assert comparison.changes == []
    assert comparison.unknown_tools == ["sidebar"]


def test_a_tool_that_leaves_one_screen_is_a_breaking_change():
    comparison = compared(a_report("search"), a_report(a_tool("search", devices=["desktop"])))
    assert kinds(comparison) == {"search": "changed"}
    assert comparison.breaks


def test_a_desktop_tool_that_is_seen_when_only_a_phone_was_visited_is_no_change():
    saved = a_report(a_tool("search", devices=["desktop"]))
    assert compared(saved, a_report(a_tool("search", devices=["phone"]), devices=["phone"])).changes == []


def test_a_baseline_of_the_first_release_shows_no_change_for_what_we_now_also_see():
    search = a_tool("search", script="https://cdn.other.test/a.js", output_schema={"type": "object"})
    assert compared(FIRST_RELEASE, a_report(search, a_tool("sidebar", devices=["desktop"]))).changes == []


@pytest.mark.parametrize("screen", ["desktop", "phone"])
def test_a_baseline_of_the_first_release_says_nothing_of_screens(screen):
    tools = [a_tool(name, devices=[screen]) for name in ("search", "sidebar")]
    assert compared(FIRST_RELEASE, a_report(*tools)).changes == []


def test_a_baseline_of_the_first_release_still_shows_real_changes():
    assert kinds(compared(FIRST_RELEASE, a_report("track"))) == {"search": "removed", "track": "added"}


@pytest.mark.parametrize(
    ("saved_script", "preview_script"),
    [
        (f"{SHOP}app.js", f"{PREVIEW}app.js"),
        ("https://cdn.shop.test/app.js", "https://cdn.shop.test/app.js"),
        ("https://cdn.shop.test/app.js", f"{PREVIEW}app.js"),
        ("https://widgets.test/w.js", "https://widgets.test/w.js"),
    ],
)
def test_a_preview_host_is_no_change_of_party(saved_script, preview_script):
    preview = a_report(a_tool("search", frame=PREVIEW, script=preview_script), url=PREVIEW)
    assert compared(a_report(a_tool("search", script=saved_script)), preview).changes == []


def test_a_third_party_that_takes_over_a_tool_on_a_preview_is_a_change():
    preview = a_report(a_tool("search", frame=PREVIEW, script="https://widgets.test/w.js"), url=PREVIEW)
    assert kinds(compared(a_report(a_tool("search", script=f"{SHOP}app.js")), preview)) == {"search": "changed"}


@pytest.mark.parametrize("frame", [f"{PREVIEW}widget", "https://www.shop.test/widget"])
def test_a_preview_host_is_no_change_of_frame_for_a_site_that_redirects(frame):
    in_frame = a_tool("book", frame="https://www.shop.test/widget", in_top_frame=False)
    saved = a_report(a_tool("search", frame="https://www.shop.test/"), in_frame)
    preview = a_report("search", a_tool("book", frame=frame, in_top_frame=False), url=PREVIEW)
    assert compared(saved, preview).changes == []


def test_a_path_that_two_saved_sites_have_matches_neither_on_a_third_host():
    baseline = Baseline.of([a_report("search"), a_report("book", url="https://clinic.test/")])
    assert baseline.saved_for(PageKey(PREVIEW), set()) is None


@pytest.mark.parametrize("path", ["", "cart"])
def test_a_new_site_is_not_compared_with_a_site_that_is_also_checked(path):
    new_page = f"https://clinic.test/{path}"
    baseline = Baseline.of([a_report("search"), a_report("pay", url=f"{SHOP}cart")])
    reports = [a_report("search"), a_report("book", url=new_page)]
    comparison = compare(baseline, [(report, Ignores()) for report in reports])
    assert (comparison.changes, comparison.not_in_baseline) == ([], [PageKey(new_page)])
    assert baseline.expected_on(PageKey(new_page), Ignores(), {"https://shop.test", "https://clinic.test"}) == []


SIZE = {"properties": {"größe": {"type": "string"}}, "required": ["größe"]}


@pytest.mark.parametrize("saved", [{"kind": "declarative"}, {"truncated": True}, {"schema_unknown": True}])
def test_a_schema_that_was_saved_unread_is_no_change_when_it_arrives(saved):
    now = a_tool("order", kind=saved.get("kind", "imperative"), input_schema=SIZE)
    comparison = compared(a_report(a_tool("order", **saved)), a_report(now))
    assert (comparison.changes, comparison.unknown_tools) == ([], [])


def test_a_first_schema_of_a_tool_that_had_none_is_a_change():
    assert compared(a_report("order"), a_report(a_tool("order", input_schema=SIZE))).breaks


def test_a_schema_that_cannot_be_read_is_unknown_and_the_rest_is_compared():
    now = a_tool("order", schema_unknown=True, description="Orders.")
    comparison = compared(a_report(a_tool("order", input_schema=SIZE)), a_report(now))
    assert [each.keyword for each in comparison.changes[0].differences] == ["description"]
    assert comparison.unknown_tools == ["order"]


def test_a_value_that_the_first_release_hid_is_no_change():
    saved = copy.deepcopy(FIRST_RELEASE)
    saved["pages"][0]["tools"][0]["description"] = "Returns [secret] for a query."
    assert (
        compared(saved, a_report(a_tool("search", description="Returns application/json for a query."))).changes == []
    )
    assert compared(saved, a_report(a_tool("search", description="Returns application/json. Pay now."))).changes


def test_a_page_that_did_not_load_is_not_checked():
    assert compared(a_report("search"), a_report(status="unreachable")).not_checked == [PageKey(SHOP)]


def test_the_expected_tools_of_a_preview_have_its_scripts_and_skip_ignored_tools():
    baseline = Baseline.of([a_report(a_tool("search", script=f"{SHOP}app.js"), "promo_1")])
    (expected,) = baseline.expected_on(PageKey(PREVIEW), Ignores(tools=["promo_*"]), set())
    assert expected.name == "search"
    assert expected.script == f"{PREVIEW}app.js"


SCREENS = st.sampled_from([["desktop"], ["phone"], ["desktop", "phone"]])


@given(st.dictionaries(st.sampled_from("abcd"), st.tuples(SCREENS, st.booleans())))
def test_the_same_tools_on_any_host_are_no_change(tools):
    def on(url):
        made = [
            a_tool(name, frame=url, script=f"{url}{name}.js", devices=screens, in_top_frame=is_top)
            for name, (screens, is_top) in tools.items()
        ]
        return a_report(*made, url=url)

    assert compared(on(SHOP), on(PREVIEW)).changes == []


@pytest.fixture
def path(tmp_path):
    return tmp_path / "baseline.json"


def test_saving_the_same_tools_from_a_preview_gives_the_same_file(path):
    write_baseline(path, [a_report(a_tool("search", script=f"{SHOP}app.js", registered_after=0.1))])
    from_live_site = path.read_text()
    tool = a_tool("search", frame=PREVIEW, script=f"{PREVIEW}app.js", registered_after=0.7)
    write_baseline(path, [a_report(tool, url=PREVIEW)], "https://shop.test")
    assert path.read_text() == from_live_site


@pytest.mark.parametrize("doubt", [{"complete": False}, {"unknown_tools": ["track"]}])
def test_a_baseline_is_not_overwritten_while_tools_are_unknown(path, doubt):
    path.write_text("the old one")
    with pytest.raises(ConfigError, match="not fully known"):
        write_baseline(path, [a_report("search", **doubt)])
    assert path.read_text() == "the old one"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_baseline_as_windows_saves_it(path, encoding):
    path.write_text(json.dumps(FIRST_RELEASE, indent=2), encoding, newline="\r\n")
    assert read_baseline(path) == Baseline.model_validate(FIRST_RELEASE)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ('{"schema": 1, "pag', "not JSON"),
        ("[]", "not a baseline"),
        ('{"schema": 1, "pages": [{"url": "file:///a", "tools": []}]}', "pages.0.url"),
    ],
)
def test_a_broken_baseline_is_refused(path, text, says):
    path.write_text(text)
    with pytest.raises(ConfigError, match=says):
        read_baseline(path)
