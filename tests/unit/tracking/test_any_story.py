"""What holds after any run of changes, failed visits and failing screens, once the site has been steady for a while."""

import random

import pytest

from auditor.tracking.noise.memory import REMEMBERED_SWEEPS
from tests.support.stories import edited, failing, finding, loaded, made, reported

BOTH = ["desktop", "phone"]
FORMS_OF_B = [None, None, made("b"), made("b"), made("b", hints=()), edited("b", devices=["desktop"])]
FAULTS = [[], [], [finding("call-failed", "a", ["a"])], [finding("frame-not-delegated", "https://w.test/ attribute")]]
SEEDS = pytest.mark.parametrize("seed", range(3))


def visit(b, faults, screens=BOTH, **more):
    has_b = b and set(b.devices or BOTH) & set(screens)
    return reported(loaded("a", b, **more) if has_b else loaded("a", **more), *faults, devices=screens)


def play(story, seed):
    """Returns the events that were sent, and b and the faults as they ended."""
    chance, events = random.Random(seed), []
    story.sweep(visit(made("b"), []))
    for _ in range(8):
        b, faults = chance.choice(FORMS_OF_B), chance.choice(FAULTS)
        whole = visit(b, faults)
        partial = [
            failing(),
            visit(b, faults, ["phone"]),
            visit(b, faults, ["desktop"]),
            visit(None, [], cut_short=["slow"]),
        ]
        story.sweep(*chance.choices([whole] * 6 + partial, k=3))
        events += story.events
    for _ in range(REMEMBERED_SWEEPS + 2):
        story.sweep(whole)
        events += story.events
    return events, b, faults


@SEEDS
def test_exactly_the_faults_that_remain_are_open(story, seed):
    _, b, faults = play(story, seed)
    expected = {each.rule for each in faults} | (set() if b else {"tool-lost"})
    assert set(story.open_rules) == expected


@SEEDS
def test_each_finding_is_opened_once_and_resolved_once(story, seed):
    events, _, _ = play(story, seed)
    opened = set()
    for event in events:
        if event.type == "finding.opened":
            assert event.data.rule not in opened
            opened.add(event.data.rule)
        elif event.type == "finding.resolved":
            opened.remove(event.data.rule)
    assert opened == set(story.open_rules)


@SEEDS
def test_the_last_change_that_was_sent_says_whether_the_tool_is_there(story, seed):
    events, b, _ = play(story, seed)
    changes = [change for event in events if event.type == "tools.changed" for change in event.data.changes]
    assert (changes[-1].kind == "removed") is (b is None)
