"""Reading and writing a baseline."""

import json
from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from auditor.config.files import ConfigError, read_bytes, replace_file
from auditor.diff.baseline import Baseline
from auditor.model.report import Report


def read_baseline(path: Path) -> Baseline:
    fix = "write it again with `auditor check --save-baseline`"
    try:
        return Baseline.model_validate(json.loads(read_bytes(path)))
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"]))
        raise ConfigError(f"{path}: not a baseline of this release, at {where or 'its root'}; {fix}") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{path}: not Unicode text; save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path}: not JSON ({error}); {fix}") from None


def write_baseline(path: Path, reports: Sequence[Report], origin: str | None = None) -> None:
    """With `origin`, the pages of a preview are saved as that origin's."""
    if unknown := [str(report.key) for report in reports if report.unknown_tools or not report.complete]:
        raise ConfigError(f"{path} was not written, because the tools of {unknown[0]} are not fully known.")
    # These would change a committed file though no tool has changed.
    changing = {"pages": {"__all__": {"tools": {"__all__": {"seen_by", "truncated", "registered_after"}}}}}
    data = Baseline.of(reports, origin).model_dump(mode="json", by_alias=True, exclude=changing)
    replace_file(path, json.dumps(data, indent=2, sort_keys=True) + "\n")
