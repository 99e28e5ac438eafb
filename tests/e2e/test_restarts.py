"""Promised sweeps across the restarts of a real monitor."""

import pytest

from tests.support.kit import enrolled
from tests.support.monitor import far_off_schedule, serving_monitor
from tests.support.product import eventually, fetch

HOSTS = ("killed.test", "stopped.test", "edited.test", "returning.test", "quiet.test")


@pytest.fixture(scope="module")
def triggers(shared_web, tmp_path_factory):
    """What started each site's sweeps, the latest first, over three lives of the monitor."""
    web, folder = shared_web, tmp_path_factory.mktemp("restarts")
    for host in HOSTS:
        web[host] = enrolled()

    def life(*sites):
        defaults = far_off_schedule() | {"devices": "phone"}
        return serving_monitor(folder, network=web.network, defaults=defaults, sites=list(sites))

    def wait_until_idle(monitor, hosts):
        eventually(lambda: not any(monitor.api(f"sites/{host}")["site"]["sweeping"] for host in hosts))

    def request_a_sweep_that_hangs(monitor, host):
        web[host] = enrolled(delay=600)
        assert fetch(f"{monitor.url}/api/sites/{host}/check", b"").status == 202

    with life(*HOSTS) as monitor:
        wait_until_idle(monitor, HOSTS)
        request_a_sweep_that_hangs(monitor, "killed.test")
        monitor.process.kill()
        monitor.process.wait()
    web["killed.test"] = enrolled()
    edited = ["killed.test", "stopped.test", {"url": "edited.test", "tags": "edited"}, "quiet.test"]
    with life(*edited) as monitor:
        wait_until_idle(monitor, ["killed.test", "edited.test"])
        request_a_sweep_that_hangs(monitor, "stopped.test")
    web["stopped.test"] = enrolled()
    with life(*edited, "returning.test") as monitor:
        wait_until_idle(monitor, HOSTS)
        return {host: [each["trigger"] for each in monitor.api(f"sites/{host}/sweeps")["sweeps"]] for host in HOSTS}


@pytest.mark.parametrize("host", ["killed.test", "stopped.test"])
def test_check_now_is_done_once_after_a_restart(triggers, host):
    assert triggers[host] == ["manual", "schedule"]


@pytest.mark.parametrize("host", ["edited.test", "returning.test"])
def test_a_site_that_was_edited_or_added_again_is_swept_at_the_start(triggers, host):
    assert triggers[host] == ["schedule", "schedule"]


def test_a_restart_sweeps_no_other_site(triggers):
    assert triggers["quiet.test"] == ["schedule"]
