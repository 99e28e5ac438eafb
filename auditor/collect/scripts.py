"""The scripts that we run in pages. Each file is one function expression, named by its path in this package."""

import json
from collections.abc import Sequence
from functools import cache
from importlib.resources import files


@cache
def source(name: str) -> str:
    return (files("auditor.collect") / f"{name}.js").read_text("utf-8")


def in_page_world(names: Sequence[str], argument: object = None) -> str:
    """A script that calls each of these in the page's own world."""
    calls = "".join(f"({source(name)})({json.dumps(argument)});" for name in names)
    return f"(() => {{ {source('tab/page_helpers')}\n{calls} }})()"


@cache
def in_isolated_world(name: str) -> str:
    """A function for `Runtime.callFunctionOn`."""
    return f"function (...args) {{ {source('tab/helpers')}\nreturn ({source(name)}).apply(this, args); }}"


@cache
def axe() -> str:
    return (files("axe_playwright_python") / "axe.min.js").read_text("utf-8")
