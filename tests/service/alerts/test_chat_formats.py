"""Slack, Discord and Teams, against what their docs allow and what their answers mean."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from yarl import URL

from auditor.alerts.message import Message, compose
from auditor.alerts.receivers import FORMATS
from auditor.alerts.receivers.discord import endpoint
from auditor.alerts.refusals import stated_reason
from auditor.model.base import utcnow
from auditor.model.events import Event, Impact, ToolChange, ToolsChanged
from tests.support.kit import text
from tests.support.receivers import Receiver, deliveries, statuses, sweep_and_send
from tests.support.stories import loaded

slack, discord, teams = (FORMATS[name] for name in ("slack", "discord", "teams"))
MARKUP = "<!channel> @everyone [x](https://evil.test) "
HOOK_URL = URL("https://chat.test/api/webhooks/123456789/s3cret-token")
INVALID_URL = {"_errors": [{"code": "URL_TYPE_INVALID_URL", "message": "Not a well formed URL."}]}


def utf16_length(text):
    return len(text.encode("utf-16-le")) // 2


def linking_to(link):
    return Message("A title", ["A line"], "info", link)


@pytest.fixture(scope="module", params=[("😀", 1, 1), ("😀", 200, 30), ("*", 200, 30), ("花", 1, 300)], ids=str)
def huge(request):
    """A message about far too much, in which the sites' text is markup."""
    filler, sites, tools = request.param
    changes = [
        ToolChange(
            tool=f"{MARKUP}{n}", source=filler * 1000, kind="changed", impact=Impact.REVIEW, summary=filler * 1000
        )
        for n in range(tools)
    ]
    names = {f"https://shop{n}.test": f"{MARKUP}{n}{filler * 100}" for n in range(sites)}
    events = [
        Event.of("tools.changed", utcnow(), ToolsChanged(site=site, cause=None, group="g", changes=changes))
        for site in names
    ]
    return compose(events, "https://audit.test/", names)


def test_slack_stays_within_its_limits(huge):
    header, *sections, _link = slack.payload(huge)["blocks"]
    assert len(sections) <= 48
    assert len(header["text"]["text"]) <= 150
    assert max(len(section["text"]["text"]) for section in sections) <= 3000


def test_slack_keeps_text_as_text(huge):
    payload = slack.payload(huge)
    assert {block["text"]["type"] for block in payload["blocks"][:-1]} == {"plain_text"}
    assert "<!channel>" not in payload["text"]


def test_discord_stays_within_its_limits(huge):
    (embed,) = discord.payload(huge)["embeds"]
    assert utf16_length(embed["title"]) <= 256
    assert utf16_length(embed["description"]) <= 4096


def test_discord_keeps_text_as_text(huge):
    payload = discord.payload(huge)
    assert "[x](" not in payload["embeds"][0]["description"]
    assert payload["allowed_mentions"] == {"parse": []}


def test_teams_stays_within_its_limit(huge):
    assert len(json.dumps(teams.payload(huge), ensure_ascii=False).encode()) < 28_000


def test_teams_keeps_text_as_text(huge):
    body = teams.payload(huge)["attachments"][0]["content"]["body"]
    assert {block["type"] for block in body} == {"RichTextBlock"}


@pytest.mark.parametrize("chat_format", [slack, discord, teams])
def test_even_a_huge_message_keeps_its_link(huge, chat_format):
    assert huge.link in str(chat_format.payload(huge))


@pytest.mark.parametrize("link", ["http://localhost:8080/changes", "http://monitor/changes", "http://[::1]/changes"])
def test_discord_gets_a_link_whose_host_has_no_dot_only_as_text(link):
    (embed,) = discord.payload(linking_to(link))["embeds"]
    assert "url" not in embed
    assert link in embed["description"]


def test_discord_links_its_title_to_any_other_host():
    (embed,) = discord.payload(linking_to("https://audit.test/changes"))["embeds"]
    assert embed["url"] == "https://audit.test/changes"


@pytest.mark.parametrize(
    ("given_url", "used"),
    [
        (
            "https://discord.com/api/webhooks/1/t?thread_id=2",
            "https://discord.com/api/v10/webhooks/1/t?thread_id=2&wait=true",
        ),
        ("https://discord.com/api/v9/webhooks/1/t", "https://discord.com/api/v9/webhooks/1/t?wait=true"),
        ("https://chat.test/api/webhooks/1/t", "https://chat.test/api/webhooks/1/t?wait=true"),
    ],
)
def test_discord_is_asked_to_check_the_message_and_to_explain_a_refusal(given_url, used):
    assert str(endpoint(URL(given_url))) == used


def test_a_deleted_discord_webhook_is_not_tried_again(story, web):
    chat = Receiver(web, reply=text('{"message": "Unknown Webhook", "code": 10015}', status=404), format="discord")
    story.rewrite(webhooks=[chat.table])
    sweep_and_send(story, loaded("a"), loaded("a", "b"), loaded("a", "b", "c"))
    assert len(chat.requests) == 1
    assert statuses(story) == ["failed", "failed"]
    assert deliveries(story)[0]["error"] == "HTTP 404 (Unknown Webhook): the receiver has gone"


def test_discords_reason_for_a_refusal_is_kept(story, web):
    answer = {"code": 50035, "errors": {"embeds": {"0": {"url": INVALID_URL}}}, "message": "Invalid Form Body"}
    story.rewrite(webhooks=[Receiver(web, reply=text(json.dumps(answer), status=400), format="discord").table])
    sweep_and_send(story, loaded("a"), loaded("a", "b"))
    assert "(Invalid Form Body; embeds.0.url: Not a well formed URL.)" in deliveries(story)[0]["error"]


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ("channel_is_archived", "channel_is_archived"),
        ('{"message": "Event object is invalid", "errors": ["No key"]}', "Event object is invalid; No key"),
        ('{"error": {"code": "WorkflowNotFound", "message": "It was deleted."}}', "It was deleted."),
        ('{"message": "No route for /api/webhooks/123456789/S3CRET-TOKEN"}', "No route for /api/webhooks/…/…"),
        ("<html>Cannot POST /api/webhooks/123456789/s3cret-token</html>", ""),
        pytest.param("[" * 8000, "", id="nested too deep"),
    ],
)
def test_a_receivers_reason_is_read_without_its_url(answer, reason):
    assert stated_reason(answer.encode(), HOOK_URL, []) == reason


@pytest.mark.parametrize(
    ("answer", "reason"),
    [("The key abc is not valid at s3cret-token", "The key … is not valid at …"), ("<html>Bad Request</html>", "")],
)
def test_a_reason_in_plain_text_is_read_without_even_a_short_secret(answer, reason):
    assert stated_reason(answer.encode(), HOOK_URL, ["abc"], plain=True) == reason


@given(
    st.recursive(
        st.none() | st.integers() | st.text() | st.just("at s3cret-token"),
        lambda child: st.lists(child) | st.dictionaries(st.sampled_from(["message", "errors", "s3cret-token"]), child),
        max_leaves=10,
    )
)
def test_any_answer_gives_a_short_reason_without_the_secret(answer):
    reason = stated_reason(json.dumps(answer).encode(), HOOK_URL, [])
    assert len(reason) <= 200
    assert "s3cret-token" not in reason
