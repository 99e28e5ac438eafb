"""The cause that is given when a page has lost all the tools that it had."""

import pytest

from auditor.model.jobs import ExpectedTool
from tests.support.kit import SEARCH, enrolled, js, page, register, src
from tests.support.product import audit_expecting, finding, rules

LOGIN = '<form><input name="n" aria-label="Name"><input type="password" aria-label="Passwort"></form>'
PAGES = {
    "gated.test": page(body=LOGIN),
    "app-login.test": enrolled(LOGIN + src("/app.js")),
    "form-and-no-token.test": page(body=LOGIN + SEARCH),
    "form-and-no-script.test": enrolled(LOGIN + src("/gone.js")),
    "one-script.test": page(body=src("/gone.js")),
    "token-script.test": page(body=src("/gone.js") + SEARCH),
}


@pytest.fixture(scope="module")
def reports(shared_web):
    for host, reply in PAGES.items():
        shared_web[host] = reply
    shared_web["app-login.test/app.js"] = js(f"if(document.cookie){register('search')}")
    shared_web["new.test"] = enrolled(LOGIN)
    known = {
        host: [ExpectedTool(name="search", script=f"https://{host}/gone.js", harmless_errors=[])] for host in PAGES
    }
    sites = ({"url": host, "devices": "phone", "timeout": "15s"} for host in (*PAGES, "new.test"))
    return audit_expecting(shared_web, known, *sites)


@pytest.mark.parametrize("site", ["gated", "app-login"])
def test_a_login_form_in_the_pages_place_gives_no_verdict(reports, site):
    assert reports[site].status == "blocked"
    assert "a login form in place of its tools" in finding(reports[site], "page-blocked").message


def test_a_login_form_hides_no_other_cause(reports):
    assert rules(reports["form-and-no-token"]) == ["token-missing"]
    assert rules(reports["form-and-no-script"]) == ["script-failed"]


def test_a_new_page_with_a_login_form_is_told_how_to_log_in(reports):
    assert "auditor login" in finding(reports["new"], "no-tools").fix


def test_a_script_that_held_the_token_and_the_tools_explains_their_loss(reports):
    failed = finding(reports["one-script"], "script-failed")
    assert (failed.severity, failed.tools) == ("error", ["search"])


def test_a_missing_token_names_the_script_that_may_have_injected_it(reports):
    assert "If https://token-script.test/gone.js injects" in finding(reports["token-script"], "token-missing").message
