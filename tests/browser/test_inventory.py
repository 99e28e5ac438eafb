"""Complete inventories and Lighthouse's audits, in the headless shell and in full Chromium."""

import json

import pytest

from auditor.collect.browser.executable import find_browser
from tests.support.kit import (
    SEARCH,
    Reply,
    enrolled,
    iframe,
    js,
    later,
    meta,
    offer,
    page,
    register,
    script,
    text,
    token,
    tool,
)
from tests.support.product import audit, names, rules

WIDGET = "https://widget.test/"
FORM = '<form toolname="ask" tooldescription="Asks the shop."><label>Text <input name="text" required></label></form>'
SPACE = '<div style="height:9000px"></div>'
LLMS = "# Shop\n\n> Spices and noodles.\n\n- [Catalog](https://shop.test/catalog.md): all that we sell\n"
ENTRY = {"identifier": "urn:air:shop.test:shop", "displayName": "Shop", "type": "application/json", "data": {}}


def in_shift_jis(request):
    body = page(meta(token(request.host)), script(register(tool("search", "MARK"))).replace("MARK", "花椒を探す")).body
    return Reply(body.encode("shift_jis"), type="text/html; charset=shift_jis")


UNDISTURBED = script("""
let unhandled = 0;
addEventListener("unhandledrejection", () => unhandled++);
const { registerTool } = ModelContext.prototype;
const controller = new AbortController();
document.modelContext.registerTool({name: "gone", description: "x", execute() {}}, {signal: controller.signal});
controller.abort();
setTimeout(() => {
  const asEver = !("modelContext" in navigator) && typeof axe === "undefined" && unhandled === 1
    && registerTool.name === "registerTool" && String(registerTool).includes("[native code]");
  document.modelContext.registerTool({name: asEver ? "undisturbed" : "disturbed", description: "x", execute() {}});
}, 3000);
""")
INVENTORIES = {
    "late": (enrolled(SEARCH + later(8000, register("late"))), ["late", "search"]),
    "after-fetch": (
        enrolled(SEARCH + script(f"fetch('https://slow.test/',{{mode:'no-cors'}}).then(()=>{register('late')})")),
        ["late", "search"],
    ),
    "after-database": (enrolled(later(5000, f"indexedDB.open('cart').onsuccess=()=>{register('late')}")), ["late"]),
    "after-listing": (
        enrolled(later(5000, f"document.modelContext.getTools().then(()=>setTimeout(()=>{register('late')},100))")),
        ["late"],
    ),
    "timeout-holds": (
        enrolled(
            later(
                3000,
                f"fetch('https://slow.test/',{{mode:'no-cors',signal:AbortSignal.timeout(4000)}}).then(()=>{register('late')})",
            )
        ),
        ["late"],
    ),
    "long-poll": (
        enrolled(SEARCH + script("fetch('https://slow.test/poll',{mode:'no-cors'})") + later(6000, register("late"))),
        ["late", "search"],
    ),
    "lazy-frame": (enrolled(SPACE + iframe(WIDGET, allow="tools", loading="lazy") + SPACE), ["book"]),
    "scrolled": (enrolled(SPACE + script(f"onscroll=()=>{{onscroll=null;{register('seen')}}}")), ["seen"]),
    "in-view": (
        enrolled(
            SPACE
            + '<p id="spot">Here</p>'
            + SPACE
            + script(
                f"const o=new IntersectionObserver(([e])=>"
                f"{{if(e.isIntersecting){{o.disconnect();{register('seen')}}}}});o.observe(spot)"
            )
        ),
        ["seen"],
    ),
    "late-frame": (
        enrolled(later(5000, f"document.body.insertAdjacentHTML('beforeend',`{iframe(WIDGET, allow='tools')}`)")),
        ["book"],
    ),
    "removed-frame": (
        enrolled(SEARCH + iframe(WIDGET, allow="tools") + later(4000, "document.querySelector('iframe').remove()")),
        ["search"],
    ),
    "sandboxed-frame": (
        enrolled(
            iframe(WIDGET, allow="tools", sandbox="allow-scripts allow-same-origin")
            + iframe(WIDGET + "ad", sandbox="allow-scripts")
        ),
        ["book"],
    ),
    "shadow": (enrolled(f'<div><template shadowrootmode="closed">{FORM}</template></div>'), ["ask"]),
    "remount": (
        enrolled(
            script("const c=new AbortController;" + register("search", "gone", options="{signal:c.signal}"))
            + later(2000, "c.abort();" + register("search"))
        ),
        ["search"],
    ),
    "strict-csp": (
        enrolled(
            '<script src="https://widget.test/tools.js"></script><input aria-label="Name">',
            headers={"Content-Security-Policy": "default-src https://widget.test; require-trusted-types-for 'script'"},
        ),
        ["search"],
    ),
    "dialogs": (enrolled(script("alert(1);confirm(2);onbeforeunload=()=>true") + SEARCH), ["search"]),
    "shift-jis": (in_shift_jis, ["search"]),
    "moves-on": (enrolled(offer("stale") + later(100, f"location.replace('{WIDGET}')")), ["book"]),
    "splash": (enrolled(later(7000, f"location.replace('{WIDGET}')")), ["book"]),
    "refresh": (enrolled("", head=f'<meta http-equiv="refresh" content="5;url={WIDGET}">'), ["book"]),
    "idle-logout": (enrolled(SEARCH + later(9000, f"location.replace('{WIDGET}')")), ["search"]),
    "worker": (
        enrolled(
            script(f"new Worker(URL.createObjectURL(new Blob(['postMessage(1)']))).onmessage=()=>{register('worked')}")
        ),
        ["worked"],
    ),
    "odd-text": (
        enrolled(
            offer(tool("search", "half \ud83d pair", {"guid": {"description": "\ud83d"}}, ["guid"]) | {"title": "Find"})
        ),
        ["search"],
    ),
    "undisturbed": (enrolled(UNDISTURBED), ["undisturbed"]),
    "handler-fallback": (
        enrolled(
            FORM + "<img alt='Logo' src='/none' onerror=\"'agentInvoked' in SubmitEvent.prototype || "
            "document.modelContext.registerTool({name:'ask',description:'Asks.',execute(){}})\">"
        ),
        ["ask"],
    ),
    "form-fallback": (
        enrolled(
            FORM
            + later(
                1000,
                f"document.modelContext.getTools()"
                f".then(all=>{{if(!all.some(t=>t.name=='ask')){register('ask', 'ask_more')}}})",
            )
        ),
        ["ask"],
    ),
}
# site -> (its body, its files, the audit, its outcome, what it names)
AUDITS = {
    "nameless": ('<button id="buy"></button>', {}, "agent-accessibility-tree", "fail", "#buy"),
    "shadow-link": (
        '<p><template shadowrootmode="open"><a href="/"></a></template></p>',
        {},
        "agent-accessibility-tree",
        "fail",
        "link-name",
    ),
    "faint": (
        '<p style="color:#eee">Faint</p><a href="/">Home</a><input aria-label="Name">',
        {},
        "agent-accessibility-tree",
        "pass",
        "",
    ),
    "plain-form": ('<form id="mail"></form>', {}, "webmcp-form-coverage", "informative", 'id="mail"'),
    "bad-form": ('<form toolname="ask"></form>', {}, "webmcp-schema-validity", "fail", 'toolname="ask"'),
    "shifts": (
        '<div id="ad"></div><p id="story" style="height:700px;background:#ddd">Text</p>'
        + script("requestAnimationFrame(()=>setTimeout(()=>ad.style.height='500px',700))"),
        {},
        "cumulative-layout-shift",
        "fail",
        'id="story"',
    ),
    "llms": ("", {"/llms.txt": text("\ufeff" + LLMS, type="text/html")}, "llms-txt", "pass", ""),
    "agentmap": (
        "",
        {"/robots.txt": text("Agentmap: /map.json"), "/map.json": text(json.dumps({"entries": [ENTRY]}))},
        "ard-schema",
        "pass",
        "",
    ),
    "dangling": ('<link rel="ard" href="/gone.json">', {}, "ard-schema", "fail", "/gone.json"),
}


@pytest.fixture(scope="module", params=["default", "full"])
def reports(shared_web, request):
    web = shared_web
    web[WIDGET], web[WIDGET + "ad"], web[WIDGET + "tools.js"] = (
        enrolled(offer("book")),
        page(body=script("1")),
        js(register("search")),
    )
    web["slow.test"], web["slow.test/poll"] = text("", delay=2), text("", delay=300)
    for name, (reply, _) in INVENTORIES.items():
        web[f"{name}.test"] = reply
    for name, (body, files, *_) in AUDITS.items():
        for path, reply in {"/": enrolled(SEARCH + body), **files}.items():
            web[f"{name}.test{path}"] = reply
    path = find_browser(None, visible=request.param == "full")
    assert request.param == "default" or path, "full Chromium is missing: run make test"
    return audit(web, *(f"{name}.test" for name in (*INVENTORIES, *AUDITS)), browser={"path": path})


@pytest.mark.parametrize("name", INVENTORIES)
def test_inventory(reports, name):
    report = reports[f"{name}.test"]
    assert names(report.tools) == INVENTORIES[name][1]
    assert rules(report) == []
    assert report.complete


@pytest.mark.parametrize("name", AUDITS)
def test_audit(reports, name):
    *_, audit_id, outcome, named = AUDITS[name]
    agentic = reports[f"{name}.test"].agentic
    assert agentic.audits[audit_id] == outcome
    assert named in " ".join(agentic.details.get(audit_id, []))


def test_ratio_counts_only_what_applies(reports):
    ratios = [reports[f"{name}.test"].agentic for name in ("llms", "nameless", "plain-form")]
    assert [(ratio.passed, ratio.total, len(ratio.audits)) for ratio in ratios] == [(4, 4, 7), (2, 3, 7), (3, 3, 7)]


def test_definitions_arrive_whole(reports):
    assert reports["shift-jis.test"].tools[0].description == "花椒を探す"
    (odd,) = reports["odd-text.test"].tools
    assert odd.title == "Find"
    assert list(odd.input_schema["properties"]) == ["guid"]
    assert odd.description.startswith("half ")
    assert reports["shadow.test"].tools[0].kind == "declarative"
    assert reports["lazy-frame.test"].tools[0].frame == WIDGET


def test_chatgpt_sees_script_tools_of_the_top_document(reports):
    seen = {
        name: reports[f"{name}.test"].tools[0].seen_by["chatgpt"].visible
        for name in ("late", "lazy-frame", "shadow", "form-fallback", "handler-fallback")
    }
    assert seen == {
        "late": "yes",
        "lazy-frame": "no",
        "shadow": "no",
        "form-fallback": "yes",
        "handler-fallback": "yes",
    }
    assert reports["form-fallback.test"].chatgpt_only_tools == ["ask_more"]


def test_we_say_who_we_are(reports, shared_web):
    assert reports["late.test"].browser.count(".") == 3
    assert all("webmcp-auditor/" in seen.headers["user-agent"] for seen in shared_web.requests("https://late.test"))
