"""The shipped Prometheus rules, against the metrics that the dashboard has."""

import re

from dashboards.metrics import GAUGES
from tests.support.product import ROOT

TEXT = (ROOT / "deploy/prometheus-rules.yaml").read_text()
RULES = TEXT.split("- alert: ")[1:]


def test_every_metric_in_a_rule_exists():
    assert set(re.findall(r"\bauditor_\w+", TEXT)) <= {gauge.name for gauge in GAUGES}


def test_every_rule_about_a_site_leaves_out_a_muted_one():
    about_sites = [rule for rule in RULES if "$labels.site" in rule]
    assert len(about_sites) == 3
    assert all(re.search(r'unless on \(site\) auditor_site_muted\{rule=(""|~"\|)', rule) for rule in about_sites)


def test_held_deliveries_are_not_undelivered():
    assert re.findall(r'auditor_deliveries(?:\{status="(\w+)"\})?', TEXT) == ["pending", "failed"]
