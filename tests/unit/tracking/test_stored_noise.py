"""Noise that format 0002 stored under sentences stays learned, and hides no new kind of change."""

import json

import pytest
from sqlite_utils import Database

from auditor.model.noise import FieldNoise
from auditor.store.upgrades.field_noise import convert_field_noise
from auditor.tracking.noise.edits import Edit, Field
from auditor.tracking.noise.fields import is_noise

TIMES = {"changed_in": 6, "changed_at": "2027-01-01T00:00:00Z"}


def is_noise_after_upgrade(keyword, name, before, after, *, history="review", is_breaking=False):
    field = Field("search", "", keyword)
    stored = TIMES | field._asdict() | {"parts": {name: TIMES | {"changes": 3, "words": 0}}}
    changes = [{"tool": "search", "differences": [{"path": "", "keyword": keyword, "class": history}]}]
    db = Database(memory=True)
    db["site_states"].insert({"site_id": 1, "state": {"field_noise": {field.subject: stored}}})
    db["events"].insert({"site_id": 1, "type": "tools.changed", "data": {"changes": changes}})
    convert_field_noise(db)
    converted = json.loads(next(db["site_states"].rows)["state"])["field_noise"][field.subject]
    return is_noise({field.subject: FieldNoise(**converted)}, Edit(field, before, after, is_breaking))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ('"the … product"', "Searches the {} products."),
        ('"… entry"', "{} entries are listed."),
        ('"r … B"', "Sucht für {} Bücher."),
        ('"在 … 件"', "在{}件商品中搜索。"),
        ('"of … ."', "Prices as of January {}, 2027."),
    ],
)
def test_a_value_in_a_text_stays_learned(name, text):
    assert is_noise_after_upgrade("description", name, text.format(12), text.format(13))
    assert not is_noise_after_upgrade("description", name, text.format(12), text.format("many"))


@pytest.mark.parametrize(("history", "is_quiet"), [("breaking", True), ("info", False)])
def test_a_limit_may_fall_unsent_only_if_it_has_fallen_before(history, is_quiet):
    assert is_noise_after_upgrade("maximum", "its value", "30", "5", history=history, is_breaking=True) == is_quiet


@pytest.mark.parametrize("values", [('"2027-01-01"', '"2027-01-02"'), ('"green tea"', '"mate"'), ("12", "13")])
def test_a_live_default_stays_learned(values):
    assert is_noise_after_upgrade("default", "its value", *values)
