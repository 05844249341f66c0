"""A `timeout` is in the unit that the host reads it in."""

from collections.abc import Iterator

from hookproof import Finding
from hookproof.hosts.command_hooks.layout import HOOKS, declared_hosts
from hookproof_contracts.command_hooks.evidence import HookEvidence
from hookproof_contracts.command_hooks.shared import contract, recorded

_SOURCE = recorded("Timeouts", "hang-timeout")
_LIKELY_MILLISECONDS = 1000
_TOO_SHORT = 60  # milliseconds, in which an interpreter has hardly started


@contract(
    "time.timeout-value",
    "A `timeout` is plausible in the host's unit, and the host will honour it.",
    source=_SOURCE,
    level="warn",
)
def timeout_value(evidence: HookEvidence) -> Iterator[Finding]:
    for handler in evidence.handlers():
        declared, place = handler.spec.get("timeout", 0), (handler.file, handler.line_of("timeout"))
        if handler.has_timeout_in_seconds:
            written = round(declared * 1000)
            message = f"`timeout` is in milliseconds, so the host stops the hook after {declared:g} s."
            fix = (
                f"for seconds, write {written * 1000}"
                + ", in a file of this host's own" * handler.is_for_others_too
            )
            yield Finding(
                message,
                *place,
                fix,
                status="fail" if written <= _TOO_SHORT else None,
                group=f"seconds {written <= _TOO_SHORT}",
            )
        # 1800 and 3600 are round in minutes, and 1500 and 30000 in milliseconds.
        elif (
            evidence.facts.launch.timeout_unit == 1
            and declared >= _LIKELY_MILLISECONDS
            and declared % 500 == 0
        ):
            message = f"`timeout` is in seconds, so {declared} is {declared // 60} minutes."
            fix = f"for milliseconds, write {declared / 1000:g}"
            editor = evidence.plugin.editor(handler.file)
            edits = editor.replace_value(place[1], "timeout", str(declared), f"{declared / 1000:g}")
            # Gemini reads the same file, and there the unit is right.
            is_shared = handler.file == HOOKS and "gemini" in declared_hosts(evidence.plugin.target.root)
            yield Finding(message, *place, fix, group="milliseconds", edits=() if is_shared else edits)
        elif declared > handler.timeout and not handler.is_async:
            message = f"A plugin's {handler.event} hook gets {handler.timeout:g} s, whatever its `timeout`."
            yield Finding(message, *place, "remove it, and make the hook async if it needs longer")
