"""Deliveries by real processes: the commands, a process that dies, and two that share a database."""

import signal
import threading
from datetime import timedelta
from types import SimpleNamespace

import pytest

from auditor.model.base import utcnow
from auditor.store import mutes
from benchmarks.processes import AUDITOR
from tests.support.kit import enrolled, offer, text
from tests.support.product import SECRET, auditor, eventually, running, write_config
from tests.support.receivers import (
    MAIL_PASSWORD,
    OK,
    ROUTING_KEY,
    Receiver,
    mail_server,
    pager,
    sweep_and_send,
)
from tests.support.stories import SHOP, loaded


def test_webhooks_test_reaches_every_format(web, tmp_path):
    hooks = [Receiver(web, name, format=name) for name in ("json", "slack", "discord", "teams")]
    paging = pager(web)
    with mail_server() as mailbox:
        config = write_config(tmp_path, webhooks=[*(hook.table for hook in hooks), paging.table, mailbox.table()])
        assert auditor("webhooks", "test", "--config", config).returncode == 0
    assert [len(hook.requests) for hook in hooks] == [1, 1, 1, 1]
    assert [body["event_action"] for body in paging.bodies] == ["trigger", "resolve"]
    assert len(mailbox.messages) == 1


def test_webhooks_test_says_why_a_receiver_failed(web, tmp_path):
    config = write_config(tmp_path, webhooks=[Receiver(web, reply=text("", status=410)).table])
    result = auditor("webhooks", "test", "--config", config)
    assert result.returncode == 1
    assert "HTTP 410" in result.stdout


@pytest.fixture
def gone(story, web):
    """A receiver that answered 410, so that two deliveries failed."""
    receiver = Receiver(web, reply=text("", status=410))
    story.rewrite(webhooks=[receiver.table])
    sweep_and_send(story, loaded("a"), loaded("a", "b"), loaded("a", "b", "c"))
    receiver.clear()
    return receiver


def test_webhooks_failed_lists_each_delivery_with_its_reason(gone, tmp_path):
    config = write_config(tmp_path, webhooks=[gone.table])
    assert auditor("webhooks", "failed", "--config", config).stdout.count("HTTP 410") == 2


def test_webhooks_failed_says_that_a_mute_holds_a_delivery(story, receiver, tmp_path):
    story.rewrite(webhooks=[receiver.table])
    story.sweep(loaded("a"))
    story.sweep(loaded("a", "b"))
    story.write(mutes.set_mute, SHOP, "", utcnow() + timedelta(days=1))
    config = write_config(tmp_path, webhooks=[receiver.table])
    assert "held until its mute ends" in auditor("webhooks", "failed", "--config", config).stdout


def test_webhooks_retry_sends_all_that_failed(gone, tmp_path):
    gone.answer(OK)
    assert auditor("webhooks", "retry", "--config", write_config(tmp_path, webhooks=[gone.table])).returncode == 0
    assert gone.alerts == ["b added", "c added"]


def test_webhooks_retry_says_what_came_of_each_id(gone, tmp_path):
    gone.answer(OK)
    result = auditor("webhooks", "retry", 1, 9, "--config", write_config(tmp_path, webhooks=[gone.table]))
    assert result.stdout.splitlines() == ["1: It was delivered to hook.", "9: No delivery has this ID."]
    assert result.returncode == 1


@pytest.fixture(scope="module")
def loss_and_return(shared_web, tmp_path_factory):
    """Three runs in a real browser, in which a tool goes and comes back."""
    folder = tmp_path_factory.mktemp("loss")
    paging = pager(shared_web)
    signed = Receiver(shared_web, "path-s3cret", secret=SECRET, headers={"X-Key": "header-s3cret"})
    output = ""
    with mail_server() as mailbox:
        hooks = [mailbox.table(), paging.table, signed.table | {"name": "signed"}]
        config = write_config(folder, network=shared_web.network, sites=[{"url": SHOP}], webhooks=hooks)
        for tools in (("search", "track"), ("search",), ("search", "track")):
            shared_web["shop.test"] = enrolled(offer(*tools))
            result = auditor("run", "--config", config)
            output += result.stdout + result.stderr
    database = b"".join(path.read_bytes() for path in folder.glob("auditor.db*") if path.is_file())
    return SimpleNamespace(mailbox=mailbox, pager=paging, written=output.encode() + database)


def test_a_lost_tool_and_its_return_give_two_emails(loss_and_return):
    assert [message["Subject"] for message in loss_and_return.mailbox.messages] == [
        "🔴 Breaking · shop.test: track removed",
        "✅ Resolved · shop.test: track added",
    ]


def test_a_lost_tool_and_its_return_give_one_trigger_and_its_resolve(loss_and_return):
    trigger, resolve = loss_and_return.pager.bodies
    assert trigger["event_action"] == "trigger"
    assert resolve["event_action"] == "resolve"
    assert resolve["dedup_key"] == trigger["dedup_key"]


@pytest.mark.parametrize("secret", ["path-s3cret", "header-s3cret", SECRET, ROUTING_KEY, MAIL_PASSWORD])
def test_no_secret_reaches_the_output_or_the_database(loss_and_return, secret):
    assert secret.encode() not in loss_and_return.written


@pytest.fixture
def receiver(web):
    return Receiver(web)


@pytest.fixture
def changed_shop(web, receiver, tmp_path):
    """A config whose site has gained a tool since its first sweep."""
    config = write_config(tmp_path, network=web.network, sites=[{"url": SHOP}], webhooks=[receiver.table])
    web["shop.test"] = enrolled(offer("a"))
    assert auditor("run", "--config", config).returncode == 0
    web["shop.test"] = enrolled(offer("a", "b"))
    return config


def kill_a_run_when_it_requests(url, web, config):
    reached = threading.Event()

    def hang(_):
        reached.set()
        return text("", delay=60)

    web[url] = hang
    with running(AUDITOR, "run", "--config", config, log=config.with_name("log")) as process:
        eventually(reached.is_set)
        process.send_signal(signal.SIGKILL)
    web[url] = None


def test_killing_a_sweep_and_then_a_delivery_loses_nothing(web, receiver, changed_shop):
    kill_a_run_when_it_requests("https://shop.test/llms.txt", web, changed_shop)
    kill_a_run_when_it_requests(receiver.table["url"], web, changed_shop)
    receiver.answer(OK)
    assert auditor("run", "--config", changed_shop).returncode == 0
    assert receiver.alerts == ["b added", "b added"]
    interrupted, retry = receiver.requests
    assert retry.headers["webhook-id"] == interrupted.headers["webhook-id"]


def test_an_alert_that_waited_for_a_wrong_url_is_sent_once_by_the_run_after_its_correction(web, receiver, changed_shop):
    def run_with(url):
        write_config(changed_shop.parent, network=web.network, sites=[{"url": SHOP}], webhooks=[{"url": url}])
        return auditor("run", "--config", changed_shop)

    assert "HTTP 404" in run_with(web.local("/typo")).stderr
    run_with(receiver.table["url"])
    assert receiver.alerts == ["b added"]
    assert "Nothing is undelivered" in auditor("webhooks", "retry", "--config", changed_shop).stdout


def test_two_processes_on_one_database_send_a_change_once(receiver, changed_shop, tmp_path):
    command, log = (AUDITOR, "run", "--config", changed_shop), tmp_path / "log"
    with running(*command, log=log) as one, running(*command, log=log) as other:
        assert one.wait(200) == 0
        assert other.wait(200) == 0
    assert receiver.alerts == ["b added"]
