"""A target that cannot be checked. The cause becomes its result, and the other targets go on."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hookproof.model.errors import Blocked, UsageError
from hookproof.model.results import Result, Target, TargetReport, are_all_refused
from hookproof.model.suite import Contract, Suite

CONTRACT: Contract[Any] = Contract(
    "hookproof.target",
    "blocked",
    "Each plugin and scenario file can be loaded for checking.",
    "hookproof: not tested is not passed.",
    lambda _: (),
)
SUITE: Suite[Any] = Suite("unchecked", "not checked", lambda _: (), lambda *_: None, contracts=[CONTRACT])


@dataclass(frozen=True)
class Unchecked(Target):
    """Stands for whatever discovery would have found at `path`, had it not met `error`."""

    error: Exception = field(default_factory=UsageError)


def unchecked_at(path: str, surface: str, error: Exception) -> Unchecked:
    real = Path(os.path.realpath(path))
    root, entry = (real, None) if os.path.isdir(real) else (real.parent, real)
    return Unchecked(path, root, surface, entry, cause_of(error, root))


def cause_of(error: Exception, root: Path) -> Exception:
    """Anything that comes back but UsageError and Blocked is a bug in hookproof."""
    file = getattr(error, "filename", None) if isinstance(error, OSError) else None
    if isinstance(error, OSError) and isinstance(file, str | Path) and _is_the_users(Path(file), root):
        return UsageError(f"cannot read {file}: {error.strerror}")
    return error


def _is_the_users(file: Path, root: Path) -> bool:
    """Only a file that indeed cannot be read, so that no mistake of ours is passed off as the user's."""
    is_readable = os.path.isfile(file) and os.access(file, os.R_OK)
    return not is_readable and Path(os.path.realpath(file.parent), file.name).is_relative_to(root)


def result_of(contract: str, error: Exception) -> Result:
    if isinstance(error, Blocked):
        return Result(contract, "blocked", str(error), fix=error.hint)
    if isinstance(error, UsageError):
        return Result(contract, "blocked", f"Not checked: {str(error).rstrip('.')}.")
    message = f"Not checked, because of a bug in hookproof ({type(error).__name__}: {error})."
    return Result(
        contract, "blocked", message, fix="report it to hookproof; it says nothing about the plugin"
    )


def raise_refusal(earlier: Iterable[Exception]) -> None:
    """A plugin that is past a limit would cost each further contract the same time again."""
    for error in earlier:
        if isinstance(error, UsageError):
            raise error


def raise_if_alone(reports: Sequence[TargetReport]) -> None:
    """With no other plugin to tell of, the error is the outcome of the run."""
    errors = [error for report in reports for error in report.errors.values()]
    is_one_cause = len({report.root for report in reports}) == len(set(map(str, errors))) == 1
    if is_one_cause and are_all_refused(reports):
        raise errors[0]
