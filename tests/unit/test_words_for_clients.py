"""The plain words for each rule."""

import re

import pytest

from auditor.rules import RULES
from auditor.text.for_clients import EXPLANATIONS, MILDER_EXPLANATIONS, explain

JARGON = re.compile(r"[`_\[\]]|--|\b(auditor|config|sweep|origin|schema|script|frame|HTTP|API|CSP|JSON)\b", re.I)


def test_every_rule_has_plain_words():
    assert RULES.keys() - EXPLANATIONS.keys() == set()


@pytest.mark.parametrize(
    "rule", ["tool-intermittent", "lost-on-return", "page-redirected", "policy-renamed", "journey-failed"]
)
def test_the_rules_on_versions_and_journeys_have_plain_words(rule):
    assert explain(rule) != explain("no-such-rule")


def test_no_explanation_has_jargon_or_a_rule_id():
    for each in (*EXPLANATIONS.values(), *MILDER_EXPLANATIONS.values()):
        text = f"{each.headline} {each.meaning} {each.action}"
        assert not JARGON.search(text), text
        assert not [rule for rule in RULES if rule in text], text


def test_a_meaning_that_speaks_of_a_token_says_what_that_is():
    for each in (*EXPLANATIONS.values(), *MILDER_EXPLANATIONS.values()):
        assert "token" not in each.meaning or "permit" in each.meaning


def test_a_harmless_finding_is_not_explained_as_a_loss():
    assert "cannot use" in explain("token-expired", "error").meaning
    assert "lose nothing" in explain("token-expired", "info").meaning
    assert explain("token-expired", "info").action == "Nobody needs to act."


def test_a_third_party_is_the_one_who_must_act():
    assert explain("frame-token-missing").action.startswith("The site's developer should")
    assert explain("frame-token-missing", party="pay.example").action.startswith("The outside supplier should")
