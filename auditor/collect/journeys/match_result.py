"""A program that runs a step's JSONPaths, regexes and schemas on one result. matching.py starts it.

It reads JSON from stdin and writes JSON to stdout. It imports nothing of ours, so that it starts quickly.
"""

import json
import re
import resource
import sys
from typing import Any

import jsonpath


def first_match(path: str, value: Any) -> list[Any]:
    """A list of one value, or an empty one."""
    # The library takes a text for a JSON document.
    match = jsonpath.match(path, json.dumps(value) if isinstance(value, str) else value, strict=True)
    return [match.obj] if match else []


def first_group(regex: str, text: str) -> list[str]:
    match = re.search(regex, text)
    return [match[1]] if match and match[1] is not None else []


def broken_keywords(schema: Any, value: Any) -> list[str]:
    from jsonschema import Draft202012Validator as Validator
    from referencing import Registry

    # With a registry of its own, the validator fetches no $ref.
    errors = Validator(schema, registry=Registry(), format_checker=Validator.FORMAT_CHECKER).iter_errors(value)
    return list(dict.fromkeys(str(error.schema_path[0]) for error in errors))


def main() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (int(sys.argv[1]), int(sys.argv[1])))
    task = json.load(sys.stdin)
    value = task["value"]
    captures = [
        first_match(each["path"], value) if "path" in each else first_group(each["regex"], task["text"])
        for each in task["captures"]
    ]
    checks = [[broken_keywords(schema, match) for match in first_match(path, value)] for path, schema in task["checks"]]
    json.dump({"captures": captures, "checks": checks}, sys.stdout)


if __name__ == "__main__":
    main()
