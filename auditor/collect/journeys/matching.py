"""Whether a result is what its step asks for, and the values that the step captures from it.

A site chooses the result, and so could make a regex or a path run for hours. Only a process can be stopped at any
point, so `capture` and `result` run in one.
"""

import asyncio
import contextlib
import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from subprocess import DEVNULL, PIPE

from auditor.collect import limits
from auditor.collect.journeys.invocation import Response
from auditor.collect.journeys.outputs import first_absent, schema_fault, text_of, value_of
from auditor.collect.journeys.verdicts import Verdict
from auditor.config.placeholders import Values, as_text
from auditor.config.steps import Step
from auditor.model.base import Json
from auditor.model.tools import Definition
from auditor.text.sentences import clip, listing

CPU_SECONDS = 10
_MAX_FAULTS = 3
_PROGRAM = Path(__file__).with_name("match_result.py")


@dataclass(frozen=True)
class Matches:
    captured: Json = field(default_factory=dict)
    """All that matched, even if the step fails, because a step that cleans up may need it."""
    faults: list[str] = field(default_factory=list)
    """Clauses that quote the config, and never the result."""


async def judge_result(
    step: Step, tool: Definition, response: Response, values: Values, *, is_smoke: bool
) -> tuple[Verdict, Json]:
    """Also returns what was captured. An error in the response is not judged here."""
    output, allowed = response.output, step.within.total_seconds()
    if response.is_too_large:
        return Verdict("failed", f"its result is larger than {limits.RESULT_BYTES // 2**20} MB", "limit"), {}
    if response.error:
        return Verdict(), {}
    absent = first_absent(output, [values.in_text(text) for text in step.contains])
    matches = await match(step, output, values)
    faults = ([] if absent is None else [f"its result lacks {step.contains[absent]!r}"]) + matches.faults
    schema, verdict = None if response.left_page else tool.output_schema, Verdict()
    if schema and (fault := await asyncio.to_thread(schema_fault, output, schema)):
        verdict = Verdict("unexpected", f"its result does not fit its outputSchema: {fault}", "output")
    elif faults:
        verdict = Verdict("unexpected", listing(faults, _MAX_FAULTS), "result")
    elif response.seconds > allowed and not is_smoke:
        verdict = Verdict("slow", f"more than the {allowed:g} s allowed")
    return verdict, matches.captured


async def match(step: Step, output: object, values: Values, cpu_seconds: int = CPU_SECONDS) -> Matches:
    if not (step.capture or step.result):
        return Matches()
    task = {
        "value": value_of(output),
        "text": text_of(output),
        "captures": [
            {"path": values.in_path(each.path)} if each.path else {"regex": values.in_regex(each.regex or "")}
            for each in step.capture.values()
        ],
        "checks": [
            (values.in_path(path), values.in_data(wanted if isinstance(wanted, dict) else {"const": wanted}))
            for path, wanted in step.result.items()
        ],
    }
    command = (sys.executable, "-P", str(_PROGRAM), str(cpu_seconds))
    process = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
    try:
        written, _ = await process.communicate(json.dumps(task).encode())
    finally:
        with contextlib.suppress(ProcessLookupError):
            process.kill()
    if status := await process.wait():
        why = f"took more than {cpu_seconds} s of CPU time" if status < 0 else "could not be done"
        return Matches(faults=[f"matching its result with capture and result {why}"])
    answer = json.loads(written)
    captured = {name: found[0] for name, found in zip(step.capture, answer["captures"], strict=True) if found}
    return Matches(captured, list(_faults(step, captured, answer["checks"])))


def _faults(step: Step, captured: Json, checks: list[list[list[str]]]) -> Iterator[str]:
    for (path, wanted), found in zip(step.result.items(), checks, strict=True):
        if not found:
            yield f"{path} matched nothing in its result"
        elif found[0] and isinstance(wanted, dict):
            yield f"{path} in its result breaks {listing(f'{key} = {_short(wanted.get(key))}' for key in found[0])}"
        elif found[0]:
            yield f"{path} in its result is not {_short(wanted)}"
    yield from (f"{how} matched nothing in its result" for name, how in step.capture.items() if name not in captured)


def _short(wanted: object) -> str:
    return clip(f'"{wanted}"' if isinstance(wanted, str) else as_text(wanted), 100)
