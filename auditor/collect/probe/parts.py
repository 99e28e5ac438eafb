"""Splits a response into the parts that can affect tools, and gives each a digest. Pure.

The parts are small, so that one that keeps changing can be left out while the others are still compared.
"""

import contextlib
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from auditor.collect.probe.code import split_code
from auditor.collect.probe.markup import Element, Fragment, elements_of
from auditor.model.base import digest
from auditor.model.probe import OTHER_INLINE_PART, Digests, script_tag_part
from auditor.trials.format import FEATURE, MalformedError, from_header, tokens_within, unpack
from auditor.web.urls import is_same_site, origin_of, resolve, without_query

MAX_SPLIT_CHARACTERS = 100_000
MAX_REFERENCES = 300

_POLICY_HEADERS = (
    "access-control-allow-origin",
    "content-security-policy",
    "content-type",
    "origin-agent-cluster",
    "origin-trial",
    "permissions-policy",
    "x-frame-options",
)
_PER_REQUEST_POLICY = re.compile(r"(?i)'nonce-[^']*'|report-(?:uri|to)[^;,]*")
_FIELDS = ("input", "select", "textarea", "button", "fieldset")
_FIELD_ATTRIBUTES = ("name", "type", "required", "disabled", "readonly", "multiple", "pattern", "aria-description")
_FIELD_BOUNDS = ("min", "max", "step", "minlength", "maxlength")

_USES_WEBMCP = re.compile(r"modelContext|registerTool|provideContext|inputSchema")
_SCRIPT_PATH = re.compile(r"""["'`]([\w./:@~%-]{1,500}\.m?js)(?:\?[^"'`\s]{0,200}+)?["'`]""")
_MAX_GLUE_CHARACTERS = 2000


def part_digest(value: object) -> str:
    # ascii(), because a header may hold bytes that are not UTF-8.
    return digest(ascii(value), 12)


def header_parts(headers: Mapping[str, str]) -> Digests:
    values: dict[str, object] = {name: headers.get(name, "") for name in _POLICY_HEADERS}
    values["content-security-policy"] = _policy(headers.get("content-security-policy", ""))
    values["origin-trial"] = sorted(_webmcp_tokens(from_header(headers.get("origin-trial", ""))))
    return {f"header {name}": part_digest(value) for name, value in values.items()}


def document_parts(url: str, fragments: Iterable[Fragment]) -> Digests:
    elements = elements_of(fragments)
    base = next((resolve(url, each.get("href")) for each in elements if each.tag == "base" and each.get("href")), None)
    inline = [each for each in elements if each.tag == "script" and not each.get("src")]
    tool_scripts = [each for each in inline if _USES_WEBMCP.search(each.text) or _is_entry_script(each)]
    # A short script may start a library that registers the tools. A long one is data.
    glue = [each for each in inline if len(each.text) < _MAX_GLUE_CHARACTERS and "json" not in each.get("type")]
    values = {
        **_meta_values(elements),
        **_frame_values(url, base or url, elements),
        **_form_values([each for each in elements if each.in_tool_form]),
        **_script_tag_values(url, base or url, elements),
        "inline script tags": [(each.get("type"), "nonce" in each.attributes) for each in tool_scripts],
        OTHER_INLINE_PART: [split_code(each.text).structure for each in glue[:MAX_REFERENCES]],
    }
    parts = {name: part_digest(value) for name, value in values.items()}
    parts |= _injected_tokens("\n".join(each.text for each in inline))
    return parts | _code_parts("\n".join(each.text for each in tool_scripts))


def _is_entry_script(script: Element) -> bool:
    return script.get("type").lower() in ("module", "importmap") or "import(" in script.text


def script_parts(code: str) -> Digests:
    return _injected_tokens(code) | _code_parts(code)


def _injected_tokens(code: str) -> Digests:
    tokens = {token for token in tokens_within(code)[:MAX_REFERENCES] if _feature(token) == FEATURE}
    return {"tokens in scripts": part_digest(sorted(tokens))}


def _code_parts(text: str) -> Digests:
    """One part for the structure, and one for each group of values. A large script is a built bundle, and one part."""
    if len(text) > MAX_SPLIT_CHARACTERS:
        return {"code": digest(text, 12)}
    code = split_code(text)
    values = {f"code value {group}": part_digest(each) for group, each in code.values.items()}
    return {"code": part_digest(code.structure)} | values


def _meta_values(elements: Sequence[Element]) -> dict[str, object]:
    def metas(name: str) -> list[Element]:
        return [each for each in elements if each.tag == "meta" and each.get("http-equiv").lower() == name]

    tokens = [(each.get("content"), each.in_head) for each in metas("origin-trial")]
    return {
        "tokens": sorted(token for token in tokens if _webmcp_tokens([token[0]])),
        "meta policy": [_policy(each.get("content")) for each in metas("content-security-policy")],
    }


def _frame_values(url: str, base: str, elements: Sequence[Element]) -> dict[str, object]:
    """Advertisements and videos come and go, so frames that could not offer tools are a part of their own."""
    frames: dict[str, list[object]] = {"frames": [], "frame grants": [], "other frames": []}
    for frame in (each for each in elements if each.tag == "iframe"):
        source = without_query(resolve(base, frame.get("src")) or "")
        may_offer_tools = "tool" in frame.get("allow").lower() or origin_of(source) == origin_of(url)
        inline_tools = frame.get("srcdoc") if _USES_WEBMCP.search(frame.get("srcdoc")) else ""
        described = (source, frame.get("allow"), frame.attributes.get("sandbox"), inline_tools)
        frames["frames" if may_offer_tools else "other frames"].append(described)
        if may_offer_tools:
            # This part still counts when the frame's path differs on every request.
            frames["frame grants"].append((origin_of(source), frame.get("allow")))
    return dict(frames)


def _form_values(elements: Sequence[Element]) -> dict[str, object]:
    """Hidden fields hold CSRF tokens, and agents never see them."""
    fields = [each for each in elements if each.tag in _FIELDS and each.get("type").lower() != "hidden"]
    choices = [each for each in elements if each.tag == "option" or each.get("type").lower() in ("radio", "checkbox")]
    return {
        "forms": [_attributes(each, ()) for each in elements if each.tag == "form"],
        "form fields": [(each.tag, _attributes(each, _FIELD_ATTRIBUTES)) for each in fields],
        "form bounds": [_attributes(each, _FIELD_BOUNDS) for each in fields],
        "form choices": [(each.get("value"), each.text.split()) for each in choices],
        "form labels": [each.text.split() for each in elements if each.tag == "label"],
    }


def _attributes(element: Element, names: Sequence[str]) -> list[tuple[str, str]]:
    """These attributes, and those of WebMCP."""
    return sorted(pair for pair in element.attributes.items() if pair[0] in names or pair[0].startswith("tool"))


def _script_tag_values(url: str, base: str, elements: Sequence[Element]) -> dict[str, object]:
    """All of the site's own scripts count, because the one that registers tools is often imported by another."""
    own_scripts: set[str] = set()
    values: dict[str, object] = {}
    references = ((element, reference) for element in elements for reference in _script_references(element))
    for element, reference in islice(references, MAX_REFERENCES):
        script = resolve(base, reference) or ""
        tag = (script, element.get("type"), element.get("integrity"), element.attributes.get("crossorigin"))
        values[script_tag_part(without_query(script))] = tag
        if is_same_site(script, url):
            own_scripts.add(without_query(script))
            values[f"script version {part_digest(without_query(script))}"] = tag
    return values | {"scripts": sorted(own_scripts)}


def _script_references(element: Element) -> list[str]:
    if element.tag == "script":
        return [element.get("src")] if element.get("src") else _SCRIPT_PATH.findall(element.text)
    if element.tag == "link" and element.get("rel").lower() == "modulepreload":
        return [element.get("href")]
    return []


def _policy(text: str) -> list[str]:
    return _PER_REQUEST_POLICY.sub("_", text).split()


def _webmcp_tokens(tokens: Iterable[str]) -> list[str]:
    """Also those that cannot be read, since they may be meant for WebMCP."""
    return [token for token in tokens if _feature(token) in (FEATURE, None)]


def _feature(token: str) -> str | None:
    with contextlib.suppress(MalformedError):
        if claims := unpack(token).claims():
            return claims.feature
    return None
