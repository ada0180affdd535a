"""Each function here runs one command of the program, and reads the JSON that it prints."""

import json
import os
import subprocess
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

from icsim._errors import CannotFinishError, IcsimError, IcsimWarning, InputError
from icsim._result import Result

AnyPath = str | os.PathLike[str]
#: A scenario is a bundled name, a path, or a mapping with the keys of a scenario file.
Scenario = AnyPath | Mapping[str, Any]

_ERRORS = {2: InputError, 3: CannotFinishError}
_WARNING = "warning: "


def run(
    scenario: Scenario,
    set: Mapping[str, Any] | None = None,
    *,
    exact: bool = False,
    what_if: bool = False,
    out: AnyPath | None = None,
) -> Result:
    """Runs a scenario, with the values in `set` changed as `--set` changes them.

    A text value is read as on the command line, so a size may be "6KB". No file is written unless `out`
    names a folder.
    """
    return _call(["--what-if"] if what_if else [], scenario, set, exact, out)


def sweep(
    scenario: Scenario,
    vary: Mapping[str, str | Iterable[Any]] | None = None,
    set: Mapping[str, Any] | None = None,
    *,
    exact: bool = False,
    jobs: int | None = None,
    out: AnyPath | None = None,
) -> Result:
    """Runs every combination of the values in `vary`, and of the scenario's own `sweep`.

    The values of a key are a list, or a text like "2KB..20KB+2KB".
    """
    return _call(["sweep", *_jobs(jobs), *_assignments("--vary", vary)], scenario, set, exact, out)


def plan(
    scenario: Scenario,
    set: Mapping[str, Any] | None = None,
    *,
    jobs: int | None = None,
    out: AnyPath | None = None,
) -> Result:
    """Ranks the layouts that could run the scenario's model."""
    return _call(["plan", *_jobs(jobs)], scenario, set, False, out)


def _jobs(jobs: int | None) -> list[str]:
    return [] if jobs is None else [f"--jobs={jobs}"]


def _plain(value: Any) -> Any:
    """Turns what JSON cannot hold, such as a path, a range or one of NumPy's values, into what it can."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    return value.tolist() if hasattr(value, "tolist") else list(value)


def _yaml(value: Any) -> str:
    # All JSON is YAML too.
    return json.dumps(value, default=_plain, ensure_ascii=False)


def _assignments(flag: str, values: Mapping[str, Any] | None) -> list[str]:
    return [
        f"{flag}={key}={value if isinstance(value, str) else _yaml(value)}"
        for key, value in (values or {}).items()
    ]


def _call(
    words: list[str], scenario: Scenario, changes: Mapping[str, Any] | None, exact: bool, out: AnyPath | None
) -> Result:
    program = os.environ.get("ICSIM") or "icsim"
    command = [program, *words, "--json", *_assignments("--set", changes)]
    if exact:
        command.append("--exact")
    if out is not None:
        command.append(f"--out={os.fspath(out)}")
    source, text = ("-", _yaml(scenario)) if isinstance(scenario, Mapping) else (os.fspath(scenario), "")
    try:
        ended = subprocess.run(
            [*command, "--", source], input=text, capture_output=True, encoding="utf-8", errors="replace"
        )
    except OSError as error:
        raise IcsimError(f"cannot start '{program}': {error.strerror}; set ICSIM to its path") from error

    lines = ended.stderr.splitlines()
    for line in lines:
        if line.startswith(_WARNING):
            warnings.warn(line.removeprefix(_WARNING), IcsimWarning, stacklevel=3)
    if ended.returncode == 0:
        return Result(json.loads(ended.stdout))
    message = "\n".join(line for line in lines if not line.startswith(_WARNING))
    # A negative status is a signal, which may have cut the output short.
    partial = Result(json.loads(ended.stdout)) if ended.stdout and ended.returncode > 0 else None
    kind = _ERRORS.get(ended.returncode, IcsimError)
    raise kind(message or f"'{program}' ended with status {ended.returncode}", partial)
