"""`auditor accept` ahead of a loss, and for all sites with a tag."""

import pytest
from click.testing import CliRunner

from auditor.cli import main
from tests.support.product import write_config
from tests.support.stories import SHOP, loaded

A, AB = loaded("a"), loaded("a", "b")
BAKERY, RIVAL = "https://bakery.test", "https://rival.test"
SITES = [{"url": SHOP, "tags": ["acme"]}, {"url": BAKERY, "tags": ["acme"]}, {"url": RIVAL}]


@pytest.fixture
def accept(story, tmp_path):
    story.rewrite(*SITES)
    for site in SITES:
        story.sweep(AB, site=site["url"])
    config = str(write_config(tmp_path, sites=SITES))
    return lambda *words: CliRunner().invoke(main, ["accept", *words, "--config", config], catch_exceptions=False)


@pytest.mark.parametrize("until", ["7d", "2999-03-30", "2999-03-30t14:00"])
def test_a_loss_can_be_accepted_ahead(accept, story, until):
    assert accept("Shop.test", "B", "--until", until).stdout.startswith(f"A loss of b on {SHOP} is accepted until")
    assert story.sweep(A) == ["b removed info"]


def test_a_plan_can_be_cancelled(accept, story):
    accept("shop.test", "b", "--until", "7d")
    assert accept("shop.test", "b", "--cancel").stdout.strip() == f"Cancelled the planned removal of b on {SHOP}."
    assert story.sweep(A) == ["b removed breaking", "opened tool-lost"]


def test_a_tag_accepts_a_loss_on_its_sites_and_on_no_other(accept, story):
    for site in SITES:
        story.sweep(A, site=site["url"])
    assert accept("--tag", "ACME", "b").stdout.strip() == "Accepted the loss of b on 2 sites."
    assert story.rows("SELECT url FROM sites WHERE health = 'error'") == [{"url": RIVAL}]


def test_a_tag_plans_a_removal_on_its_sites(accept, story):
    assert accept("--tag", "acme", "b", "--until", "1d").stdout.startswith("A loss of b on 2 sites is accepted until")
    assert [story.sweep(A, site=site["url"])[0] for site in SITES] == ["b removed info"] * 2 + ["b removed breaking"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "Name a site, or use --tag."),
        (["shop.test", "--until", "7d"], "--until needs the names of the tools"),
        (["shop.test", "b", "--until", "2020-01-01"], "is not a time in the future"),
        (["shop.test", "b", "--until", "soon"], "is not a time in the future"),
        (["shop.test", "bb", "--until", "7d"], "there is no tool named 'bb'"),
        (["shop.test", "b"], "To accept it ahead, add --until."),
        (["--tag", "acne", "b"], "acme"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(accept, story, words, message):
    result = accept(*words)
    assert result.exit_code == 2
    assert message in " ".join(result.stderr.split())
    assert story.sweep(A) == ["b removed breaking", "opened tool-lost"]
