"""Running the product: in this process, or as the real command."""

import asyncio
import base64
import contextlib
import json
import os
import subprocess
import time
import urllib.error
import urllib.request
from pathlib import Path

from auditor.check.audit import check
from auditor.config.loading import validate
from auditor.model.page_key import PageKey
from benchmarks.processes import AUDITOR

ROOT = Path(__file__).parents[2]
SECRET = "whsec_" + base64.b64encode(b"a secret that only the tests use").decode()


def configured(web, *sites, **more):
    tables = [{"url": site} if isinstance(site, str) else site for site in sites]
    return validate({"network": web.network, "sites": tables} | more)


def audit(web, *sites, **more):
    """Reports from a real browser, by page, without the scheme."""
    reports = asyncio.run(check(configured(web, *sites, **more), lambda *_: None))
    return {str(report.key).removeprefix("https://").removesuffix("/"): report for report in reports}


def names(tools):
    return sorted(tool.name for tool in tools)


def rules(report):
    return sorted(finding.rule for finding in report.findings if finding.severity != "info")


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {toml(child)}" for key, child in value.items()) + "}"
    return "[" + ", ".join(map(toml, value)) + "]" if isinstance(value, list) else json.dumps(value)


def write_config(folder, **table):
    path = folder / "config.toml"
    path.write_text("".join(f"{key} = {toml(value)}\n" for key, value in table.items()))
    return path


def auditor(*args, env=None, **options):
    environment = os.environ | {"COLUMNS": "200"} | (env or {})
    result = subprocess.run(
        [AUDITOR, *map(str, args)], capture_output=True, text=True, timeout=200, env=environment, **options
    )
    assert "Traceback" not in result.stderr, result.stderr
    return result


@contextlib.contextmanager
def running(*command, log, env=None, **options):
    with log.open("a") as output:
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=output, env=os.environ | (env or {}), **options
        )
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(60)
        finally:
            process.kill()


def eventually(condition, seconds=120):
    """The deadline only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with contextlib.suppress(OSError):
            if value := condition():
                return value
        time.sleep(0.1)
    raise AssertionError("it never came true")


def fetch(url, data=None, **headers):
    """The answer, whatever its status, with its body as `text`."""
    request = urllib.request.Request(url, data, {name.replace("_", "-"): value for name, value in headers.items()})
    try:
        answer = urllib.request.urlopen(request, timeout=60)
    except urllib.error.HTTPError as error:
        answer = error
    with answer:
        answer.text = answer.read().decode()
    return answer


def fetch_json(url):
    return json.loads(fetch(url).text)


def audit_expecting(web, expected_by_host, *sites, **more):
    """Like `audit`, for hosts whose pages should have these tools."""
    expected = {PageKey(f"https://{host}/"): tools for host, tools in expected_by_host.items()}
    reports = asyncio.run(check(configured(web, *sites, **more), lambda *_: None, expected=expected))
    return {report.url.removeprefix("https://").removesuffix(".test/"): report for report in reports}


def finding(report, rule):
    (found,) = [each for each in report.findings if each.rule == rule]
    return found
