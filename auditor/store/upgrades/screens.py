"""Format 0003: a page's state keeps each screen apart, and the site has the sibling host and one record of flips."""

import hashlib
import json
from typing import Any
from urllib.parse import urlsplit

from sqlite_utils import Database

from auditor.store.rows import execute, scalar, select

Json = dict[str, Any]

_KEPT_FIELDS = ("report", "outage", "failures", "not_before", "visited_in", "discovered", "misses")
_CALL_OUTCOMES = {
    "call-failed": ("missing", "failed", "unexpected"),
    "call-slow": ("slow",),
    "call-refused": ("refused",),
}


def split_screens(db: Database) -> None:
    for row in select(db, "SELECT site_id, state FROM site_states"):
        site_id, site = row["site_id"], json.loads(row["state"])
        sql = "SELECT key, state FROM pages WHERE site_id = :site_id AND state NOT NULL ORDER BY position"
        pages = {each["key"]: json.loads(each["state"]) for each in select(db, sql, site_id=site_id)}
        findings = select(db, "SELECT rowid AS number, data FROM findings WHERE site_id = :site_id", site_id=site_id)
        open_losses = {
            (page, each["data"]["subject"])
            for each in findings
            for page in each["data"]["pages"]
            if each["data"]["rule"] == "tool-lost"
        }
        site |= {"sibling": _sibling(pages), "flips": _flips(db, site, pages)}
        for key, page in pages.items():
            state = _page(db, page) | {"lost": _losses(page, {name for on, name in open_losses if on == key}, site)}
            sql = "UPDATE pages SET state = :state WHERE site_id = :site_id AND key = :key"
            execute(db, sql, state=state, site_id=site_id, key=key)
        for finding in findings:
            _rename_finding(db, finding["number"], finding["data"], pages)
        execute(db, "UPDATE site_states SET state = :state WHERE site_id = :site_id", state=site, site_id=site_id)


def _page(db: Database, old: Json) -> Json:
    """The first release did not tell screens apart. Its report is kept, and each screen gets a first sweep."""
    page: Json = {field: old[field] for field in _KEPT_FIELDS if field in old} | {"screens": {}}
    page["cache"] = {"next_browser": old.get("cache", {}).get("next_browser")}
    page["outage"] = old["outage"] and _without_sibling(old["outage"])
    report = old["report"]
    if report and old.get("upgraded"):
        for tool in report["tools"]:
            # That release redacted harmless words, such as a media type, so only the tool's name is reliable.
            tool["truncated"] = tool.get("truncated", False) or "[secret]" in _definition(db, tool)
    elif report:
        page["screens"] = {
            screen: {"report": _on_screen(_without_sibling(report), screen), "seen_at": report["checked_at"]}
            for screen in old["screens"]
        }
    return page


def _on_screen(report: Json, screen: str) -> Json:
    def tools(field: str) -> list[Json]:
        found = []
        for tool in (tool for tool in report[field] if screen in (tool["devices"] or [screen])):
            if screen == "desktop" and (own := tool.get("desktop_definition")):
                text = json.dumps(own, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
                version = hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:16]
                tool = tool | ({"version": version} if field == "tools" else own)
            found.append(tool | {"devices": [screen], "desktop_definition": None})
        return found

    # A screen that failed was only noted. It is now counted, and becomes an error.
    findings = [
        each for each in report["findings"] if (each["rule"], each["severity"]) != ("evidence-cut-short", "info")
    ]
    return report | {
        "devices": [screen],
        "tools": tools("tools"),
        "dormant_tools": tools("dormant_tools"),
        "findings": findings,
    }


def _losses(page: Json, with_incident: set[str], site: Json) -> list[Json]:
    """A loss that was neither an incident nor explained by one stays no incident."""
    losses = []
    for loss in page["lost"]:
        tool = loss["tool"]
        causes = [
            each for each in page["report"]["findings"] if (each["rule"], each["severity"]) == (loss["cause"], "error")
        ]
        cause = max(causes, key=lambda each: tool["name"] in each["tools"], default=None)
        if tool["name"] in with_incident:
            losses.append(loss | {"cause": None})
        elif cause:
            losses.append(loss | {"cause_subject": cause["subject"]})
        else:
            site["former_tools"].setdefault(tool["name"], [tool["version"]])
    return losses


def _sibling(pages: dict[str, Json]) -> Json:
    reports = [page[field] for field in ("report", "outage") for page in pages.values() if page[field]]
    for report in (report for report in reports if report["hosts"][1:]):
        others = _without_sibling(report)["findings"]
        return {"host": report["hosts"][1], "findings": [each for each in report["findings"] if each not in others]}
    return {}


def _without_sibling(report: Json) -> Json:
    origins = [host["origin"] for host in report["hosts"][1:]]
    findings = [
        each
        for each in report["findings"]
        if each["rule"] not in ("host-uncovered", "token-expiring") or each["subject"].partition(" ")[0] not in origins
    ]
    return report | {"hosts": report["hosts"][:1], "findings": findings}


def _flips(db: Database, site: Json, pages: dict[str, Json]) -> Json:
    """Takes the three older records out of `site`."""
    flips: dict[str, Json] = {}
    reports = {key: page["report"] for key, page in pages.items() if page["report"]}
    for name, old in site.pop("flapping", {}).items():
        for key in reports.keys() & set(old["pages"]):
            is_there = any(json.loads(_definition(db, tool))["name"] == name for tool in reports[key]["tools"])
            state = "present" if is_there else "absent"
            told = "absent" if old["unsent"] and old["unsent"]["kind"] == "added" else state
            record = {"sweeps": old["sweeps"][-4:], "is_noisy": old["is_learned"], "state": state, "told": told}
            flips.setdefault(name, {}).update({f"{screen} {key}": record for screen in ("desktop", "phone")})
    for audit, old in site.pop("audit_flips", {}).items():
        for key in reports.keys() & old["sent"].keys() if old["was_sent"] else ():
            state = reports[key]["agentic"]["audits"].get(audit, old["sent"][key])
            flips.setdefault(f"audit {audit}", {})[key] = _record(old) | {"state": state, "told": old["sent"][key]}
    for key, old in site.pop("warning_flips", {}).items():
        flips[f"finding {key}"] = {"": _record(old) | {"state": "open", "told": "open"}}
    return flips


def _record(old: Json) -> Json:
    return {"sweeps": [old["changed_in"]] * min(old["count"], 4), "is_noisy": old["count"] > 3}


def _rename_finding(db: Database, number: int, finding: Json, pages: dict[str, Json]) -> None:
    """The first release had one finding for all frames of an origin, and one for all calls of a tool.

    It is stored once for each subject that it has now, so that it is not sent again, and ends with the last of them.
    """
    subjects = []
    for report in (pages[key]["report"] for key in finding["pages"] if pages.get(key, {}).get("upgraded")):
        if finding["rule"] == "frame-not-delegated":
            origin, _, blocker = finding["subject"].partition(" ")
            urls = [urlsplit(frame["url"]) for frame in report["frames"] if frame["tools_allowed"] is False]
            subjects += [f"{origin}{url.path} {blocker}" for url in urls if f"{url.scheme}://{url.netloc}" == origin]
        outcomes = [call["outcome"] for call in report["calls"] if call["tool"] == finding["subject"]]
        for position, outcome in enumerate(outcomes, 1):
            if outcome in _CALL_OUTCOMES.get(finding["rule"], ()):
                subjects.append(finding["subject"] + (f" call {position}" if position > 1 else ""))
    for subject in dict.fromkeys(subjects):
        sql = "INSERT INTO findings SELECT site_id, rule, severity, :data FROM findings WHERE rowid = :number"
        execute(db, sql, data=finding | {"seen_as": subject}, number=number)
    if subjects:
        execute(db, "DELETE FROM findings WHERE rowid = :number", number=number)


def _definition(db: Database, tool: Json) -> str:
    return str(scalar(db, "SELECT definition FROM definitions WHERE version = :version", version=tool["version"]))
