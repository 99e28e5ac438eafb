"""From a deploy to a webhook through the probe, with a coordinator, a real Redis, a worker and its browser."""

import time

import pytest

from tests.support.cluster import Cluster
from tests.support.kit import enrolled, js, offer, page, redirect, register, text
from tests.support.monitor import far_off_schedule, serving_monitor
from tests.support.product import eventually

LOGIN_FORM = '<form method="post" action="/session"><button>Log in</button></form>'


@pytest.fixture(scope="module")
def deployed(shared_web, tmp_path_factory):
    """Only the worker has a route to the sites. Four of five have been deployed, and their alerts have arrived."""
    web, folder = shared_web, tmp_path_factory.mktemp("probing")

    def serve_members(*tools):
        members = enrolled(offer(*tools))
        web["members.test"] = lambda request: members if "session" in request.cookies else text("", status=401)

    web["script.test"] = enrolled('<script src="/tools.js"></script>')
    web["script.test/tools.js"] = js(register("search", "track"))
    web["entry.test"] = enrolled('<script type="module" src="/entry.js"></script>')
    web["entry.test/entry.js"], web["entry.test/tools.js"] = js('import {} from "./tools.js";'), js(register("search"))
    web["token.test"] = enrolled()
    web["quiet.test"] = lambda _: enrolled(offer("search") + f"<p>It is {time.time()}</p>")
    web["members.test/login"] = page(body=LOGIN_FORM)
    web["members.test/session"] = redirect("/", **{"Set-Cookie": "session=1"})
    serve_members("search", "orders")
    web[web.local("/hook")] = text("")

    cluster = Cluster(web, folder)
    login = {"steps": [{"goto": "/login"}, {"click": "button"}]}
    cluster.sites = ["script.test", "entry.test", "token.test", "quiet.test", {"url": "members.test", "login": login}]
    settings = {"defaults": far_off_schedule() | {"probe": "5s"}, "webhooks": [{"url": web.local("/hook")}]}
    with cluster.processes:
        cluster.redis()
        cluster.worker()
        with serving_monitor(folder, **cluster.coordinator, **settings) as monitor:
            monitor.swept()
            web["script.test/tools.js"] = js(register("search"))
            web["entry.test/entry.js"] = js('import { from "./tools.js";')
            web["token.test"] = enrolled(days=-1)
            serve_members("search")
            eventually(lambda: len({alert["data"]["site"] for alert in alerts(web)}) == 4)
            eventually(lambda: any(alert["data"].get("rule") == "token-expired" for alert in alerts(web)))
            yield monitor


def alerts(web, host=""):
    sent = [request.json() for request in web.requests("/hook")]
    return [alert for alert in sent if host in alert["data"]["site"]]


def triggers(monitor, host):
    return [sweep["trigger"] for sweep in monitor.api(f"sites/{host}/sweeps")["sweeps"]]


@pytest.mark.parametrize(
    ("host", "tool"), [("script.test", "track"), ("entry.test", "search"), ("members.test", "orders")]
)
@pytest.mark.usefixtures("deployed")
def test_a_dropped_tool_reaches_the_webhook(shared_web, host, tool):
    (change,) = alerts(shared_web, host)[0]["data"]["changes"]
    assert change["tool"] == tool
    assert change["kind"] == "removed"


@pytest.mark.parametrize("host", ["script.test", "entry.test", "token.test", "members.test"])
def test_a_deploy_starts_one_sweep(deployed, host):
    assert triggers(deployed, host) == ["deploy", "schedule"]


def test_a_site_whose_text_changes_is_not_swept(deployed):
    assert triggers(deployed, "quiet.test") == ["schedule"]
