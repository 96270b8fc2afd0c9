"""Audits GPUs (docs/audit.md)."""

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from spherepow._program import BadInput, CouldNotFinish, execute

Result = Literal["pass", "fraud", "short", "faulty", "slow", "down", "inconclusive"]


@dataclass(frozen=True)
class HostResult:
    """What an audit found of one host."""

    host: str
    result: Result
    reason: str
    next_step: str  # What to do about the result. It is empty after a pass.
    tops: float
    tops_low: float  # The host proved at least this rate.
    record: str  # The path of the signed record.
    report: dict[str, Any]  # All that `spherepow audit --json` prints of the host.

    def __bool__(self) -> bool:
        raise TypeError('a result is not true or false; compare its result with "pass"')


def audit(
    hosts: str | Iterable[str] | None = None,
    claim: str | None = None,
    *,
    report: str | os.PathLike[str] | None = None,
    record: str | os.PathLike[str] | None = None,
    options: Sequence[str] = (),
) -> list[HostResult]:
    """Audits hosts such as "ssh://root@gpu-1", or else this machine, and returns their results.

    A host that fails is a result, and raises nothing. `options` are further words for
    `spherepow audit`, such as ["--for", "2h"] for a burn-in.
    """
    names = [hosts] if isinstance(hosts, str) else list(hosts or ())
    if hosts is not None and not names:
        raise BadInput("the list of hosts is empty")
    for name in names:
        if name.startswith("-"):
            raise BadInput(f"a host is {name!r}; it must not begin with a dash")
    words = [] if claim is None else [f"--claim={claim}"]
    for option, path in ("--report", report), ("--record", record):
        if path is not None:
            words.append(f"{option}={os.fspath(path)}")
    run = execute(["audit", "--json", *names, *words, *options])
    lines = [json.loads(line) for line in run.stdout.split("\n") if line]
    keys = "host", "result", "reason", "next_step", "tops", "tops_low", "record"
    results = [
        HostResult(**{key: line[key] for key in keys}, report=line)
        for line in lines
        if "host" in line
    ]
    # If every host passed, a failure is the program's own, such as a record that it could not save.
    all_passed = all(host.result == "pass" for host in results)
    if not results or (run.returncode != 0 and all_passed):
        raise CouldNotFinish(
            run.stderr.strip() or f"spherepow ended with {run.returncode}"
        )
    return results
