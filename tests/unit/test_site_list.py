"""A list of sites as a text or CSV file."""

import contextlib
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from auditor.config import ConfigError, load_config
from auditor.config.site_list import read_site_list
from auditor.web.urls import normalize_url
from tests.support.product import write_config


@pytest.fixture
def load(tmp_path):
    def load(text, **config):
        (tmp_path / "sites.csv").write_text(text)
        return load_config(write_config(tmp_path, sites_file="sites.csv", **config)).sites

    return load


@pytest.mark.parametrize(
    "text",
    [
        "a.test\nb.test",
        "\ufeff# Clients\r\n\r\n A.test \r\nhttps://b.test/  # new\r\na.test\r\n",
        "a.test\rb.test\r",
        "#\n# Clients\n # \na.test #\n#old.test\nb.test\n",
        "name,url\n#,\n#1 Tea,a.test\n#Old,old.test\nB,b.test\n",
        "```csv\nurl\na.test\nb.test\n```\n",
        'Name,URL\n"Shop, Inc.",a.test\nB,b.test\n,\n',
        "sep=;\nOur clients;;\n\n#;Site;Website URL\n1;Alpha;a.test\n2;Beta;b.test\n",
        "Alpha\ta.test\nBeta\tb.test\n",
    ],
)
def test_a_site_list_as_people_save_it(tmp_path, text):
    (tmp_path / "sites.csv").write_bytes(text.encode())
    assert [site["url"] for site in read_site_list(tmp_path / "sites.csv")] == ["https://a.test/", "https://b.test/"]


def test_the_tags_of_a_repeated_site_are_joined(load):
    (site,) = load('url;tags\na.test;"shop, eu"\nA.test;eu|new\n')
    assert site.tags == ["shop", "eu", "new"]


@pytest.mark.parametrize("header", ["name,url,every", "Site name,Site URL,Check every", "CLIENT_NAME,Website:,Every *"])
def test_name_and_every_are_read(load, header):
    (site,) = load(f'{header}\n"Acme\n Tea",a.test,15 Min\n')
    assert site.name == "Acme Tea"
    assert site.every == timedelta(minutes=15)


def test_a_number_sign_in_a_name_starts_no_comment(load):
    (site,) = load("name,url,tags\nStore # 12,a.test,acme # since May\n")
    assert (site.name, site.tags) == ("Store # 12", ["acme"])


def test_a_contacts_name_is_not_the_sites_name(load):
    (site,) = load("Contact name,url\nThe front desk,a.test\n")
    assert site.name is None


def test_every_replaces_the_default_schedule_and_an_empty_cell_keeps_it(load):
    sites = load("url,every\na.test,5m\nb.test,\n", defaults={"cron": "0 6 * * *"})
    assert [site.cron for site in sites] == [None, "0 6 * * *"]


def test_other_columns_are_logged_once(load, caplog):
    for _ in range(2):
        load("url,Pages,tags,Owner\na.test,/cart,,x\nb.test,/,,y\n")
    (message,) = caplog.messages
    assert "these columns are ignored: Pages and Owner." in message


def test_a_cell_that_does_not_parse_is_logged_and_ignored(load, caplog):
    (site,) = load(f"url,name,every\na.test,{'x' * 101},often\n", defaults={"every": "6h"})
    assert site.name is None
    assert site.every == timedelta(hours=6)
    assert "line 2: name is ignored" in caplog.text
    assert "line 2: every is ignored: 'often' is not a length of time" in caplog.text


def test_many_bad_cells_do_not_flood_the_log(load, caplog):
    load("url,every\n" + "".join(f"shop{number}.test,often\n" for number in range(50)))
    assert len(caplog.messages) == 21
    assert "30 more cells are ignored" in caplog.messages[-1]


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("a.test\nb test\n", "line 2"),
        ("a.test,b.test\n", "several addresses"),
        ("", "lists no site"),
        ("name,url\n", "lists no site"),
    ],
)
def test_a_bad_list_is_refused_with_the_cause(load, text, says):
    with pytest.raises(ConfigError, match=says):
        load(text)


@given(text=st.text('abc.,;\t"\r\n#:/ url\x00'))
def test_any_site_list_is_read_or_refused(tmp_path, text):
    (tmp_path / "sites.csv").write_text(text)
    with contextlib.suppress(ConfigError):
        assert all(site["url"] == normalize_url(site["url"]) for site in read_site_list(tmp_path / "sites.csv"))


@given(name=st.text(), every=st.text() | st.from_regex(r"[\d.]{0,9} ?[smhdw]", fullmatch=True))
def test_no_name_or_interval_keeps_a_list_from_loading(load, name, every):
    cells = ",".join('"{}"'.format(cell.replace('"', '""')) for cell in (name, every))
    assert len(load(f"url,name,every\na.test,{cells}\n")) == 1
