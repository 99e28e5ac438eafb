import contextlib
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from auditor.config import ConfigError, Site, load_config
from auditor.config.site_list import read_site_list
from auditor.config.values import parse_duration
from auditor.parsing.urls import normalize_url
from auditor.service.timing import next_due, timing

SITE = '[[sites]]\nurl = "shop.test"\n'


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
def test_duration(typed, seconds):
    assert parse_duration(typed).total_seconds() == seconds


def test_a_config_as_windows_saves_it(load, tmp_path):
    text = f'database = "data/a.db"\n{SITE}tags = "Café"\n'
    assert load("\ufeff" + text.replace("\n", "\r\n")) == load(text)
    assert (load(text).database, load(text).sites[0].tags) == (tmp_path / "data/a.db", ["café"])
    for encoding in ("utf-16", "cp1252"):
        with pytest.raises(ConfigError, match="save it as UTF-8"):
            load(text, encoding=encoding)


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
        (SITE + SITE.replace("shop", "SHOP"), "listed 2 times"),
        ('[[sites]]\nurl = "ftp://a.test"', "not a web address"),
        ('[dashboard]\nlisten = "0.0.0.0:80"', "needs a password"),
        ('[network]\nca_file = "none.pem"', "network.ca_file"),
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


def test_secrets_come_from_the_environment_of_whoever_needs_them(load, monkeypatch):
    text = SITE + '[[webhooks]]\nurl = "https://hooks.test/${HOOK}"'
    assert load(text, "worker").webhooks
    with pytest.raises(ConfigError, match=r"webhooks\[1\].url: the environment variable HOOK is not set"):
        load(text, "server")
    monkeypatch.setenv("HOOK", "hunter2")
    config = load(text, "server")
    assert config.webhooks[0].url.reveal() == "https://hooks.test/hunter2"
    assert "hunter2" not in repr(config) + config.webhooks[0].receiver


def test_defaults_and_a_site_list(load, tmp_path):
    (tmp_path / "sites.txt").write_text("shop.test\nother.test\n")
    config = load(f'sites_file = "sites.txt"\n[defaults]\nevery = "6h"\ntags = ["all"]\n{SITE}cron = "0 6 * * *"')
    assert [(site.key, site.cron, site.tags) for site in config.sites] == [
        ("https://shop.test", "0 6 * * *", ["all"]),
        ("https://other.test", None, ["all"]),
    ]
    assert config.sites[1].every == timedelta(hours=6)


@pytest.mark.parametrize(
    "text",
    [
        "a.test\nb.test",
        "\ufeff# Clients\r\n\r\n A.test \r\nhttps://b.test/  # new\r\na.test\r\n",
        "a.test\rb.test\r",
        'Name,URL\n"Shop, Inc.",a.test\nB,b.test\n,\n',
        "sep=;\nOur clients;;\n\n#;Site;Website URL\n1;Alpha;a.test\n2;Beta;b.test\n",
        "Alpha\ta.test\nBeta\tb.test\n",
    ],
)
def test_a_site_list_as_people_save_it(tmp_path, text):
    (tmp_path / "sites.csv").write_bytes(text.encode())
    assert [site["url"] for site in read_site_list(tmp_path / "sites.csv")] == ["https://a.test/", "https://b.test/"]


def test_a_site_list_has_tags_and_names_a_bad_line(tmp_path):
    path = tmp_path / "sites.csv"
    path.write_text('url;tags\na.test;"shop, eu"\n')
    assert read_site_list(path)[0]["tags"] == ["shop", "eu"]
    for text, says in (("a.test\nb test\n", "line 2"), ("a.test,b.test\n", "several addresses"), ("", "lists no site")):
        path.write_text(text)
        with pytest.raises(ConfigError, match=says):
            read_site_list(path)


@given(text=st.text('abc.,;\t"\r\n#:/ url\x00'))
def test_any_site_list_is_read_or_refused(tmp_path, text):
    (tmp_path / "sites.csv").write_text(text)
    with contextlib.suppress(ConfigError):
        assert all(site["url"] == normalize_url(site["url"]) for site in read_site_list(tmp_path / "sites.csv"))


def fires(cron, start, times, timezone="UTC"):
    site, found = Site(url="shop.test", cron=cron, timezone=timezone), [start]
    for _ in range(times):
        found.append(next_due(site, found[-1]))
    return found[1:]


def test_cron_means_what_it_does_in_cron():
    friday = datetime(2027, 1, 1, 7, tzinfo=UTC)
    assert [f"{each:%a}" for each in fires("0 6 * * 0-1", friday, 2)] == ["Sun", "Mon"]
    assert [each.day for each in fires("0 6 2 * 1", friday, 2)] == [2, 4]
    clocks_go_back = fires("30 2 * * *", datetime(2027, 10, 30, 12, tzinfo=UTC), 2, "Europe/Berlin")
    assert [each.day for each in clocks_go_back] == [31, 1]


def test_sweeps_are_spread_over_their_interval():
    now = datetime(2027, 1, 1, tzinfo=UTC)
    due = sorted(next_due(Site(url=f"shop{n}.test"), now) for n in range(300))
    assert now < due[0] <= due[-1] <= now + timedelta(hours=1)
    assert max(b - a for a, b in pairwise(due)) < timedelta(minutes=3)
    site = Site(url="shop.test")
    assert next_due(site, next_due(site, now)) - next_due(site, now) == timedelta(hours=1)
    assert timing(site, None, now).due_at == now
    assert timing(site, now - timedelta(hours=2), now).stale_at < now
