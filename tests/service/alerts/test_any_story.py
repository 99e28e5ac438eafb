"""What holds for receivers through any run of faults, mutes and outages of the receivers themselves."""

import random
from datetime import timedelta

import pytest

from auditor.model.base import utcnow
from auditor.store import mutes, retention
from tests.support.kit import text
from tests.support.receivers import DOWN, Receiver, flush, pager
from tests.support.stories import SHOP, failing, loaded

PAGES = [
    loaded("a", "b"),
    loaded("a"),
    loaded("b"),
    loaded("a", "b", days=-1),
    loaded("a", "b", days=5),
    failing(),
    failing(403, "wall"),
]
RULES = ["", "tool-lost", "token-expired"]
SEEDS = pytest.mark.parametrize("seed", range(4))


def play(story, receiver, seed):
    """Returns what the receiver accepted. At the end it is up, and nothing is muted."""
    chance, accepted = random.Random(seed), []

    def accept(_):
        accepted.append(receiver.bodies[-1])
        return text("ok")

    story.rewrite({"url": SHOP, "outage_after": 1}, webhooks=[receiver.table])
    story.sweep(PAGES[0])
    for _ in range(15):
        receiver.answer(chance.choice([accept, accept, DOWN]))
        story.sweep(chance.choice(PAGES))
        story.write(mutes.set_mute, SHOP, chance.choice(RULES), chance.choice([utcnow() + timedelta(days=1), None]))
        story.write(retention.thin, SHOP, utcnow() + timedelta(days=chance.choice([0, 0, 0, 2])))
        flush(story)
    for rule in RULES:
        story.write(mutes.set_mute, SHOP, rule, None)
    receiver.answer(accept)
    flush(story)
    return accepted


@SEEDS
def test_every_resolve_follows_its_opening(story, web, seed):
    opened = set()
    findings = [body for body in play(story, Receiver(web), seed) if body["type"].startswith("finding.")]
    assert findings
    for body in findings:
        key = body["data"]["rule"], body["data"]["severity"], body["data"]["subject"]
        if body["type"] == "finding.opened":
            opened.add(key)
        else:
            assert key in opened
            opened.remove(key)


@SEEDS
def test_a_pager_ends_with_exactly_the_errors_that_are_open(story, web, seed):
    incidents = {}
    for body in play(story, pager(web), seed):
        if body["event_action"] == "trigger":
            incidents[body["dedup_key"]] = body["payload"]["class"]
        else:
            del incidents[body["dedup_key"]]
    errors = [finding.rule for finding in story.state.findings if finding.severity == "error" and finding.announced]
    assert sorted(incidents.values()) == sorted(errors)
