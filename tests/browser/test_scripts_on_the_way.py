"""What the probe learns from a real browser: the scripts on the way to a tool, and how to ask for them."""

import asyncio

import pytest

from auditor.collect.collector import Collector
from auditor.model.probe import ProbeJob, Resource
from tests.support.kit import enrolled, js, register, script, src
from tests.support.product import audit, configured

CDN = "https://cdn.test"
ANY_ORIGIN = {"Access-Control-Allow-Origin": "*"}
HEADERS = ("user-agent", "accept", "accept-language")


def load(url):
    return f"document.head.append(Object.assign(document.createElement('script'), {{src: '{url}'}}));"


PAGES = {
    "import": (src(f"{CDN}/entry.js", type="module"), ["entry.js", "schemas.js"]),
    "dynamic-import": (src(f"{CDN}/lazy.js"), ["lazy.js", "schemas.js"]),
    "loader": (src(f"{CDN}/loader.js") + src(f"{CDN}/advert.js"), ["loader.js"]),
    "library": (src(f"{CDN}/library.js") + src(f"{CDN}/caller.js"), ["caller.js"]),
    "inline-caller": (src(f"{CDN}/library.js") + script("addTools()"), ["https://inline-caller.test/"]),
    "own": (src("/names.js") + src("/app.4f9c2a1b.js") + src(f"{CDN}/classic.js"), ["https://own.test/names.js"]),
    "inline": (script(register("search")) + src(f"{CDN}/advert.js"), []),
}


@pytest.fixture(scope="module")
def reports(shared_web):
    web = shared_web
    scripts = {
        "entry.js": "import './module.js';",
        "lazy.js": f"import('{CDN}/module.js');",
        "module.js": "import './schemas.js';" + register("search"),
        "loader.js": load(f"{CDN}/classic.js") + load(f"{CDN}/tracker.js"),
        "classic.js": register("search"),
        "library.js": f"function addTools() {register('search')}",
        "caller.js": "addTools();",
    }
    for name in ("schemas.js", "advert.js", "tracker.js", *scripts):
        web[f"{CDN}/{name}"] = js(scripts.get(name, ""), headers=ANY_ORIGIN)
    web["own.test/names.js"] = web["own.test/app.4f9c2a1b.js"] = js("")
    for name, (body, _) in PAGES.items():
        web[f"{name}.test"] = enrolled(body)
    return audit(web, *({"url": f"{name}.test", "devices": "phone"} for name in PAGES))


@pytest.mark.parametrize("name", PAGES)
def test_the_scripts_on_the_way_to_a_tool_are_found_and_no_others(reports, name):
    report = reports[f"{name}.test"]
    assert [tool.name for tool in report.tools] == ["search"]
    assert sorted(url.removeprefix(f"{CDN}/") for url in report.scripts_on_the_way) == PAGES[name][1]


@pytest.mark.usefixtures("reports")
def test_the_probe_asks_as_the_browser_does_but_vouches_for_no_navigation(shared_web):
    resources = [Resource("https://own.test/", "document", "phone"), Resource(f"{CDN}/classic.js", "script", "phone")]

    async def probe():
        async with Collector(configured(shared_web, "own.test")) as collector:
            for resource in resources:
                await collector.probe(ProbeJob(site="https://own.test", resource=resource))

    asyncio.run(probe())
    for resource in resources:
        browser, *_, probed = (each.headers for each in shared_web.seen if each.url == resource.url)
        assert [probed[name] for name in HEADERS] == [browser[name] for name in HEADERS]
        assert [name for name in probed if name.startswith("sec-fetch")] == []
