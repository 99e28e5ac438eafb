"""Receivers on loopback, and sending a story's outbox to them."""

import asyncio
import contextlib
import email
import email.policy

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from auditor.alerts.sender import Sender
from auditor.store.deliveries import list_deliveries
from auditor.store.rows import Paging
from benchmarks.processes import free_port
from tests.support.kit import text
from tests.support.product import eventually

OK = text("ok")
DOWN = text("", status=503)
ROUTING_KEY = "0123456789abcdef0123456789abcdef"
MAIL_PASSWORD = "pa55-for-the-mail-server"


class Receiver:
    """An HTTP receiver. `table` is its `[[webhooks]]` table."""

    def __init__(self, web, name="hook", reply=OK, **settings):
        self._web, self._url = web, web.local(f"/{name}")
        self.table = {"url": self._url, "name": name, **settings}
        self.answer(reply)

    def answer(self, reply):
        self._web[self._url] = reply

    @property
    def requests(self):
        return [seen for seen in self._web.seen if seen.url.partition("?")[0] == self._url]

    @property
    def bodies(self):
        return [seen.json() for seen in self.requests]

    @property
    def alerts(self):
        """What a JSON receiver was sent, such as `search removed` and `opened token-expired`."""
        return [_in_short(body) for body in self.bodies]

    def clear(self):
        for seen in self.requests:
            self._web.seen.remove(seen)


def _in_short(body):
    if body["type"] == "tools.changed":
        return ", ".join(f"{change['tool']} {change['kind']}" for change in body["data"]["changes"])
    return f"{body['type'].partition('.')[2]} {body['data'].get('rule', 'ratio')}"


def pager(web, name="pager", **settings):
    return Receiver(web, name, text("", status=202), format="pagerduty", **({"routing_key": ROUTING_KEY} | settings))


def through_apprise(receiver):
    """The receiver's table, for Apprise's plain JSON service."""
    return receiver.table | {"format": "apprise", "url": receiver.table["url"].replace("http://", "json://")}


def open_incidents(receiver):
    """As PagerDuty keeps them: the class of each incident, which only its own routing key can resolve."""
    incidents = {}
    for body in receiver.bodies:
        key = body["routing_key"], body["dedup_key"]
        if body["event_action"] == "trigger":
            incidents[key] = body["payload"]["class"]
        else:
            del incidents[key]
    return list(incidents.values())


def actions(receiver):
    return [body["event_action"] for body in receiver.bodies]


def titles(slack):
    return [body["text"] for body in slack.bodies]


def lines(slack_body):
    return [block["text"]["text"] for block in slack_body["blocks"] if block["type"] == "section"]


def flush(story):
    asyncio.run(Sender(story.store, story.config).flush())


def serve_until(story, condition, meanwhile=None):
    """Runs the sender as the monitor does. `meanwhile` is a coroutine function, which is given the sender."""

    async def run():
        sender = Sender(story.store, story.config)
        serving = asyncio.create_task(sender.serve())
        if meanwhile:
            await meanwhile(sender)
        await asyncio.to_thread(eventually, lambda: serving.done() or condition())
        assert not serving.done(), serving.exception()
        serving.cancel()

    asyncio.run(run())


def send_again(story, delivery, **options):
    return asyncio.run(Sender(story.store, story.config).send_again(delivery, **options))


def sweep_and_send(story, *pages, **options):
    """One sweep for each of `pages`, with the outbox sent after each."""
    for page in pages:
        story.sweep(page, **options)
        flush(story)


def deliveries(story):
    """The oldest first."""
    return story.read(list_deliveries, Paging(size=1000)).items[::-1]


def statuses(story):
    return [delivery["status"] for delivery in deliveries(story)]


class Mailbox:
    """The handler of a real SMTP server. It answers an address as `refusals` says, and a message with `reply`."""

    def __init__(self, port):
        self.port, self.messages, self.refusals, self.reply = port, [], {}, "250 OK"

    def table(self, password=MAIL_PASSWORD, to="team@agency.test", **settings):
        url = f"mailto://alerts:{password}@127.0.0.1:{self.port}?from=auditor@agency.test&to={to}"
        return {"url": url, "format": "apprise", "name": "mail", **settings}

    def subjects_for(self, address):
        return [message["Subject"] for message in self.messages if message["To"] == address]

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.refusals:
            return self.refusals[address]
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if self.reply == "250 OK":
            self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return self.reply


@contextlib.contextmanager
def mail_server():
    def authenticate(server, session, envelope, mechanism, login):
        return AuthResult(success=login.password == MAIL_PASSWORD.encode(), handled=False)

    mailbox = Mailbox(free_port())
    server = Controller(
        mailbox, "127.0.0.1", mailbox.port, ready_timeout=60, authenticator=authenticate, auth_require_tls=False
    )
    server.start()
    try:
        yield mailbox
    finally:
        server.stop()
