"""A `[[webhooks]]` table, as people write it and as `auditor init` does."""

import stat

import pytest
from click.testing import CliRunner

from auditor.cli.commands.init import init
from auditor.config import ConfigError, load_config
from auditor.config.loading import validate
from tests.support.product import SECRET, write_config

HTTP = {"url": "https://hooks.test/s3cret"}
MAIL = "mailtos://alerts:s3cret@smtp.test?from=auditor@agency.test&to=team@agency.test"


@pytest.mark.parametrize(
    ("table", "says"),
    [
        ({"url": MAIL}, 'webhooks[1].url: e-mail needs format = "apprise"'),
        ({"url": "ftp://s3cret.test"}, "webhooks[1].url: this must be a URL that starts with https://"),
        ({"url": "https://s3cret.test:port"}, "webhooks[1].url: this must be a URL that starts with https://"),
        ({"url": "nosuch://s3cret", "format": "apprise"}, "webhooks[1].url: Apprise cannot use this URL"),
        ({"url": "mailto://[s3cret", "format": "apprise"}, "webhooks[1].url: Apprise cannot use this URL"),
        ({"url": MAIL, "format": "apprise", "secret": SECRET}, "takes no secret or headers"),
        (HTTP | {"format": "pagerduty"}, "needs a routing_key"),
        (HTTP | {"routing_key": "s3cret"}, 'routing_key is only for format = "pagerduty"'),
        (HTTP | {"headers": {"Bad Name": "s3cret"}}, "not the name of a header"),
        (HTTP | {"headers": {"X-Key": "s3cret\r\nX-More: 1"}}, "one line of text"),
        (HTTP | {"headers": {"Webhook-Signature": "s3cret"}}, "the sender sets this header itself"),
        ({"url": "https://me:s3cret@hooks.test", "headers": {"Authorization": "s3cret"}}, "but not both"),
    ],
)
def test_a_mistake_is_named_without_the_secret(table, says, root_log):
    with pytest.raises(ConfigError) as error:
        validate({"webhooks": [table]})
    assert says in str(error.value)
    assert "s3cret" not in str(error.value) + root_log.getvalue()


@pytest.mark.parametrize(
    "keys", [{"headers": {"X-Key": "${NOT_SET}"}}, {"format": "PagerDuty", "routing_key": "${NOT_SET}"}]
)
def test_a_sender_needs_the_variables_of_its_secrets(tmp_path, keys):
    with pytest.raises(ConfigError, match="NOT_SET is not set"):
        load_config(write_config(tmp_path, webhooks=[HTTP | keys]), "sender")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "config.toml"


def run_init(path, *options):
    return CliRunner().invoke(init, ["shop.test", "--config", str(path), *options])


@pytest.mark.parametrize("options", [[], ["--format", "Apprise"]])
def test_init_writes_an_email_receiver(path, options):
    run_init(path, "--webhook", MAIL, *options)
    (hook,) = load_config(path).webhooks
    assert hook.format == "apprise"
    assert hook.url.reveal() == MAIL


def test_init_writes_a_pager_from_a_routing_key_alone(path):
    run_init(path, "--routing-key", "s3cret")
    (hook,) = load_config(path).webhooks
    assert hook.url.reveal() == "https://events.pagerduty.com/v2/enqueue"
    assert hook.routing_key.reveal() == "s3cret"


def test_init_gives_a_json_receiver_a_signing_secret(path):
    run_init(path, "--webhook", HTTP["url"])
    assert load_config(path).webhooks[0].secret.reveal().startswith("whsec_")


def test_init_writes_any_character_as_valid_toml(path):
    run_init(path, "--routing-key", 'a"b\\c\x7f😀')
    assert load_config(path).webhooks[0].routing_key.reveal() == 'a"b\\c\x7f😀'


def test_init_lets_only_the_owner_read_the_file(path):
    run_init(path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("options", "says"),
    [
        (["--format", "pagerduty"], "needs --routing-key"),
        (["--format", "apprise"], "needs --webhook"),
        (["--format", "slack", "--routing-key", "k"], "only for --format pagerduty"),
    ],
)
def test_init_says_which_option_is_missing_or_wrong(path, options, says):
    assert says in str(run_init(path, *options).exception)
    assert not path.exists()
