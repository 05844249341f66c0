"""Hold one run's verdicts to those of a quiet run."""

from collections.abc import Iterator, Mapping
from typing import Any

Verdicts = Mapping[str, Mapping[str, Any]]
_ABSENT: Mapping[str, Any] = {"statuses": [], "messages": []}


def _told(verdict: Mapping[str, Any]) -> str:
    return "+".join(verdict["statuses"]) or "nothing"


def _why(verdict: Mapping[str, Any]) -> str:
    return "".join(f"\n      {message}" for message in verdict["messages"][:2])


def surprises(quiet: Verdicts) -> Iterator[str]:
    """Runs that agree on a wrong verdict would prove nothing."""
    for name, verdict in quiet.items():
        statuses, due = set(verdict["statuses"]), verdict["due"]
        if (due not in statuses) if due else (statuses - {"pass", "skip"}):
            yield f"{name}: {_told(verdict)}, where {due or 'pass'} is due{_why(verdict)}"


def differences(quiet: Verdicts, other: Verdicts, *, skips_aside: bool = False) -> Iterator[str]:
    for name in {**quiet, **other}:
        was, now = quiet.get(name, _ABSENT), other.get(name, _ABSENT)
        aside = {"skip"} if skips_aside else set()
        if skips_aside and name.endswith("gate.untested"):
            continue  # it says what those skips left out
        if set(was["statuses"]) - aside != set(now["statuses"]) - aside and _told(now) not in aside:
            yield f"{name}: {_told(was)} became {_told(now)}{_why(now)}"
