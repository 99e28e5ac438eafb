"""Reading the config, and the values in it."""

from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from auditor.config import ConfigError, load_config
from auditor.config.values import parse_duration
from auditor.web.urls import normalize_url

SITE = '[[sites]]\nurl = "shop.test"\n'
WITH_SECRET = SITE + '[[webhooks]]\nurl = "https://hooks.test/${HOOK}"'


@pytest.fixture
def load(tmp_path):
    def load(text, role="reader", encoding="utf-8"):
        (tmp_path / "config.toml").write_bytes(text.encode(encoding))
        return load_config(tmp_path / "config.toml", role)

    return load


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("shop.test", "https://shop.test/"),
        (" HTTPS://Shop.TEST:443/Cart?A=b ", "https://shop.test/Cart?A=b"),
        ("Bücher.test", "https://xn--bcher-kva.test/"),
        ("straße.test", "https://xn--strae-oqa.test/"),
        ("localhost:3000", "http://localhost:3000/"),
        ("[::1]:3000/#/cart", "http://[::1]:3000/#/cart"),
    ],
)
def test_a_url_as_people_type_it(typed, url):
    assert normalize_url(typed) == url


@given(st.text() | st.from_regex(r"(https?://)?[\w.:\[\]/%?#@ -]{0,20}", fullmatch=True))
def test_a_url_is_refused_or_stays_as_normalised(typed):
    try:
        url = normalize_url(typed)
    except ValueError:
        return
    assert normalize_url(url) == url


@pytest.mark.parametrize(
    ("typed", "seconds"), [("90s", 90), ("1H", 3600), ("1h 30m", 5400), ("2 days", 172800), ("1.5 min", 90)]
)
def test_a_duration_as_people_type_it(typed, seconds):
    assert parse_duration(typed).total_seconds() == seconds


def test_a_config_as_windows_saves_it(load):
    text = f'database = "data/a.db"\n{SITE}tags = "Café"\n'
    assert load("\ufeff" + text.replace("\n", "\r\n")) == load(text)
    assert load(text).sites[0].tags == ["café"]


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_config_in_another_encoding_is_refused_with_the_fix(load, encoding):
    with pytest.raises(ConfigError, match="save it as UTF-8"):
        load(f'{SITE}tags = "Café"', encoding=encoding)


@pytest.mark.parametrize("path", ["data/a.db", "~no-such-user.db"])
def test_a_path_is_relative_to_the_config(load, tmp_path, path):
    assert load(f'database = "{path}"').database == tmp_path / path


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (SITE + 'evry = "1h"', "sites[1].evry: unknown key; did you mean 'every'?"),
        ('[[site]]\nurl = "a.test"', "site: unknown key; did you mean 'sites'?"),
        ('[sites]\nurl = "a.test"', "[[double brackets]]"),
        ("[[sites]]\ntags = []", "sites[1].url: this key is required"),
        (SITE + "every = 60", "sites[1].every: 60 is not a length of time"),
        ('[defaults]\nevery = "soon"\n' + SITE, "defaults.every"),
        (SITE + 'cron = "0 25 * * *"', "sites[1].cron"),
        (SITE + 'cron = "0 6 * * *"\nevery = "1h"', "not both"),
        (SITE + 'timezone = "Mars/Base"', "sites[1].timezone"),
        (SITE + 'ignore_rules = ["no-tool"]', "did you mean 'no-tools'?"),
        (SITE + 'expect = [{tool = "a", page = "/b"}]', "not in pages or scenarios"),
        (SITE + "discover = 100000", "500"),
        (SITE + 'probe = "4s"', "sites[1].probe: a site is probed at most every 5 seconds"),
        ('database = "a\\u0000.db"', "database: a path may not hold a NUL"),
        (SITE + SITE.replace("shop", "SHOP"), "listed 2 times"),
        ('[[sites]]\nurl = "ftp://a.test"', "not a web address"),
        ('[dashboard]\nlisten = "0.0.0.0:80"', "needs a password"),
        ('[network]\nca_file = "none.pem"', "network.ca_file"),
        (SITE + 'name = " "', "sites[1].name: a name has from 1 to 100 characters"),
        (SITE + 'name = "a\\u001b[0m"', "control character"),
        (f"```toml\n{SITE}```", "backticks"),
        (SITE.replace("\n", "\r"), "line endings"),
        ("[[sites]]\nurl = “a.test”", "curly"),
        ('database = "C:\\data\\a.db"', "single quotes"),
    ],
)
def test_an_error_names_the_file_and_the_key(load, text, says):
    with pytest.raises(ConfigError, match=r"config\.toml: ") as error:
        load(text)
    assert says in str(error.value)


@pytest.mark.parametrize(
    "text",
    [
        '[[webhooks]]\nurl = "hunter2"',
        '[[webhooks]]\nurl = "https://a.test"\nsecret = "hunter2!"',
        '[[sites]]\nurl = "https://me:hunter2@a.test"',
        '[[sites]]\nurl = "https://me:hunter2@a b:x"',
    ],
)
def test_an_error_quotes_no_secret(load, text):
    with pytest.raises(ConfigError) as error:
        load(text)
    assert "hunter2" not in str(error.value)


def test_a_secrets_variable_is_needed_only_by_the_role_that_uses_it(load):
    assert load(WITH_SECRET, "worker").webhooks
    with pytest.raises(ConfigError, match=r"webhooks\[1\].url: the environment variable HOOK is not set"):
        load(WITH_SECRET, "server")


def test_a_secret_comes_from_the_environment_and_is_not_shown(load, monkeypatch):
    monkeypatch.setenv("HOOK", "hunter2")
    config = load(WITH_SECRET, "server")
    assert config.webhooks[0].url.reveal() == "https://hooks.test/hunter2"
    assert "hunter2" not in repr(config) + config.webhooks[0].receiver


def test_a_site_table_wins_over_the_site_list_and_both_get_the_defaults(load, tmp_path):
    (tmp_path / "sites.txt").write_text("shop.test\nother.test\n")
    config = load(f'sites_file = "sites.txt"\n[defaults]\nevery = "6h"\ntags = ["all"]\n{SITE}cron = "0 6 * * *"')
    shop, other = config.sites
    assert shop.cron == "0 6 * * *"
    assert other.key == "https://other.test"
    assert other.every == timedelta(hours=6)
    assert shop.tags == other.tags == ["all"]
