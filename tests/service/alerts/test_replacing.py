"""What becomes of a receiver's waiting alerts and open incidents when the config changes."""

import pytest
from click.testing import CliRunner

from auditor.cli.commands.webhooks import webhooks
from auditor.store import receivers
from tests.support.product import write_config
from tests.support.receivers import DOWN, Receiver, actions, flush, open_incidents, pager, statuses, sweep_and_send
from tests.support.stories import SHOP, loaded

WORKING, EXPIRED = loaded("a"), loaded("a", days=-1)
OTHER = "https://other.test"
SITES = [{"url": SHOP, "tags": ["acme"]}, {"url": OTHER, "tags": ["bolt"]}]
LOSS = ["a removed", "opened token-expired"]


def unnamed(web, path, reply=None, **settings):
    receiver = Receiver(web, path, **({"reply": reply} if reply else {}), **settings)
    del receiver.table["name"]
    return receiver


def configure(story, *hooks):
    story.rewrite(*SITES, webhooks=[hook.table for hook in hooks])


def break_sites(story, *hooks):
    configure(story, *hooks)
    for site in (SHOP, OTHER):
        sweep_and_send(story, WORKING, EXPIRED, site=site)


def sites_told(receiver):
    return {body["data"]["site"] for body in receiver.bodies}


def failing(story):
    return story.read(receivers.failing, [hook.receiver for hook in story.config.webhooks])


def command(story, hooks, *arguments):
    config = write_config(story.store.path.parent, sites=SITES, webhooks=[hook.table for hook in hooks])
    return CliRunner().invoke(webhooks, [*arguments, "--config", str(config)])


def test_waiting_alerts_follow_a_corrected_url(story, web):
    fixed = unnamed(web, "fixed", tags="acme")
    break_sites(story, unnamed(web, "typo", DOWN, tags="acme"))
    configure(story, fixed)
    flush(story)
    assert fixed.alerts == LOSS
    assert failing(story) == []


def test_open_incidents_follow_it_too(story, web):
    new = unnamed(web, "new", tags="acme")
    break_sites(story, unnamed(web, "old", tags="acme"))
    configure(story, new)
    sweep_and_send(story, WORKING)
    assert new.alerts == ["a added", "resolved token-expired"]


def test_the_replacement_may_come_in_a_later_edit(story, web):
    fixed = unnamed(web, "fixed", tags="acme")
    break_sites(story, unnamed(web, "typo", DOWN, tags="acme"))
    configure(story)
    sweep_and_send(story, WORKING)
    configure(story, fixed)
    flush(story)
    assert fixed.alerts == [*LOSS, "a added", "resolved token-expired"]


def test_a_receiver_that_is_given_a_name_keeps_its_incidents(story, web):
    paging = pager(web, tags="acme")
    name = paging.table.pop("name")
    break_sites(story, paging)
    paging.table["name"] = name
    configure(story, paging)
    sweep_and_send(story, WORKING)
    assert actions(paging) == ["trigger", "resolve"]


def test_two_clients_urls_that_are_corrected_at_once_each_get_their_own(story, web):
    acme, bolt = unnamed(web, "acme", tags="acme"), unnamed(web, "bolt", tags="bolt")
    break_sites(story, unnamed(web, "typo1", DOWN, tags="acme"), unnamed(web, "typo2", DOWN, tags="bolt"))
    configure(story, bolt, acme)
    flush(story)
    assert (sites_told(acme), sites_told(bolt)) == ({SHOP}, {OTHER})


@pytest.mark.parametrize("name", [{}, {"name": "client"}], ids=["unnamed", "the same name"])
def test_one_clients_alerts_never_go_to_the_client_that_comes_next(story, web, name):
    acme, bolt = unnamed(web, "acme", DOWN, tags="acme"), unnamed(web, "bolt", tags="bolt")
    for receiver in (acme, bolt):
        receiver.table |= name
    break_sites(story, acme)
    configure(story, bolt)
    sweep_and_send(story, WORKING)
    assert SHOP not in sites_told(bolt)
    assert set(statuses(story)) == {"pending"}


def test_nor_do_they_when_only_the_routing_key_tells_two_pagers_apart(story, web):
    acme, bolt = pager(web, tags="acme"), pager(web, tags="bolt", routing_key="the-key-of-bolt")
    acme.answer(DOWN)
    break_sites(story, acme)
    acme.clear()
    configure(story, bolt)
    flush(story)
    assert bolt.bodies == []


def test_a_receiver_that_was_there_already_takes_no_others_place(story, web):
    staying = unnamed(web, "staying")
    break_sites(story, staying, unnamed(web, "leaving", DOWN))
    configure(story, staying)
    flush(story)
    assert staying.alerts == LOSS * 2


@pytest.fixture
def candidates(story, web):
    """Two new receivers, either of which may have replaced `old`, whose alerts wait."""
    hooks = [Receiver(web, "one"), Receiver(web, "two")]
    break_sites(story, Receiver(web, "old", DOWN))
    configure(story, *hooks)
    flush(story)
    return hooks


def test_where_it_is_not_clear_the_alerts_are_kept_and_the_user_is_told(story, candidates):
    assert [hook.alerts for hook in candidates] == [[], []]
    (old,) = failing(story)
    assert (old.receiver, old.removed, old.pending) == ("old", True, 4)
    assert "auditor webhooks move old NEW" in old.error
    assert "auditor webhooks move old NEW" in command(story, candidates, "failed").output


def test_the_user_moves_them(story, candidates):
    assert command(story, candidates, "move", "OLD", "two").exit_code == 0
    assert [hook.alerts for hook in candidates] == [[], LOSS * 2]
    assert failing(story) == []


def test_not_even_the_user_can_move_them_to_another_clients_receiver(story, web, candidates):
    bolt = Receiver(web, "bolt", tags="bolt")
    result = command(story, [*candidates, bolt], "move", "old", "bolt")
    assert sites_told(bolt) == {OTHER}
    assert "The alerts of 1 site stay with old" in result.output
    assert result.exit_code == 1


def test_the_user_drops_them(story, candidates):
    assert "Dropped 4 undelivered alerts" in command(story, candidates, "drop", "old").output
    sweep_and_send(story, WORKING)
    assert set(statuses(story)) == {"delivered"}
    assert failing(story) == []


@pytest.mark.parametrize(
    ("arguments", "says"),
    [(["move", "old", "three"], "Choose from one and two"), (["drop", "one"], "Choose from old")],
)
def test_a_wrong_name_is_refused_with_the_right_ones(story, candidates, arguments, says):
    assert says in command(story, candidates, *arguments).output
    assert statuses(story) == ["pending"] * 4


def test_the_end_of_an_incident_waits_for_a_pager_that_has_left(story, web):
    paging = pager(web, tags="acme")
    break_sites(story, paging)
    configure(story)
    sweep_and_send(story, WORKING)
    configure(story, paging)
    flush(story)
    assert open_incidents(paging) == []
    assert failing(story) == []
