"""The keys of the object that a plugin returns."""

from collections.abc import Iterator, Mapping
from typing import Any

from hookproof import Finding
from hookproof.common.words import closest
from hookproof.hosts.opencode import facts
from hookproof.hosts.opencode.locations import key_pattern, place_of_pattern
from hookproof_contracts.opencode.evidence import OpenCodeEvidence
from hookproof_contracts.opencode.names import is_event_handled
from hookproof_contracts.opencode.suite import contract, recorded

_KNOWN = (*facts.HOOKS, *facts.REGISTRATIONS)
_NOW_AN_EVENT = {"permission.ask": "permission.asked"}
_FROM_OTHER_HOSTS = {
    "PreToolUse": facts.BEFORE,
    "PostToolUse": facts.AFTER,
    "UserPromptSubmit": facts.MESSAGE,
    "PreCompact": facts.COMPACTING,
}


@contract(
    "opencode.hook.key",
    "Each key that a plugin returns is a hook that the host calls.",
    source=recorded("The hooks that are dispatched", "never-fires"),
    prepare=OpenCodeEvidence.start_everyday,
)
def hook_key(evidence: OpenCodeEvidence) -> Iterator[Finding]:
    plugins = evidence.loaded()
    for plugin in plugins:
        keys = plugin["keys"]
        problems = [each for each in _problems(keys) if not _has_a_stand_in(evidence, each[0], keys)]
        # A helper's result is no plugin's, and the host passes over it.
        if (
            len(plugins) > 1
            and keys.keys().isdisjoint(_KNOWN)
            and not any("." in key for key, *_ in problems)
        ):
            continue
        for key, message, fix, is_sure in problems:
            place = place_of_pattern(
                evidence.plugin, plugin["file"], key_pattern(key), key_pattern(key.split(".")[0])
            )
            group = "an event as a key" if key in facts.EVENTS else None
            finding = evidence.finding(
                evidence.everyday, None, message, fix, [place], None if is_sure else "warn", group
            )
            is_a_slip = is_sure and key not in (*_KNOWN, *facts.EVENTS)
            yield evidence.respelling(finding, key, facts.HOOKS) if is_a_slip else finding


def _has_a_stand_in(evidence: OpenCodeEvidence, key: str, keys: Mapping[str, Any]) -> bool:
    """A key for another version of the host does no harm beside the hook that does its work in this one."""
    if keys.get(key) != "function" or key in _KNOWN:
        return False
    event = _NOW_AN_EVENT.get(key, key)
    if event in facts.EVENTS:
        return keys.get("event") == "function" and is_event_handled(evidence, event)
    return keys.get(_meant(key) or "") == "function"


def _problems(keys: Mapping[str, Any]) -> Iterator[tuple[str, str, str, bool]]:
    for key, shape in keys.items():
        if isinstance(shape, dict) and (nested := next(_nested_hooks(key, shape), None)):
            yield (
                nested,
                f"`{nested}` is nested in `{key}`, where the host does not look.",
                f'use the one key "{nested}"',
                True,
            )
        elif key in facts.HOOKS and shape not in ("function", "undefined", "null"):
            yield (
                key,
                f"`{key}` is not a function, so the host throws when it calls it.",
                "make it a function",
                True,
            )
        elif key == "tool" and shape in ("function", "array"):
            yield (
                key,
                "`tool` is not a table of tools, so the model gets none by name.",
                "use `tool: { name: tool({...}) }`",
                True,
            )
        elif key == "tools" and (shape == "array" or isinstance(shape, dict)):
            yield (
                key,
                "The host does not read `tools`, so the model gets none of them.",
                "name the key `tool`",
                True,
            )
        elif shape == "function" and key not in _KNOWN:
            fix = _fix_for(key)
            message = f"The host never calls a hook named `{key}`."
            yield (
                key,
                message,
                fix or "remove it, or use a hook that exists",
                bool(fix) or "." in key or keys.keys().isdisjoint(_KNOWN),
            )


def _nested_hooks(key: str, shape: Mapping[str, Any]) -> Iterator[str]:
    for inner, value in shape.items():
        if value == "function":
            names = [f"{key}.{inner}".removeprefix("hooks."), *([inner] if "." in inner else [])]
            yield from (name for name in names if name in facts.HOOKS)
        elif isinstance(value, dict):
            yield from _nested_hooks(f"{key}.{inner}", value)


def _fix_for(key: str) -> str | None:
    if key in facts.EVENTS:
        return f'use the `event` hook, and test `event.type === "{key}"`'
    if key == "permission.ask":
        return "watch for the `permission.asked` event, or throw in `tool.execute.before`"
    return f'use "{near}"' if (near := _meant(key)) else None


def _meant(key: str) -> str | None:
    return (
        _FROM_OTHER_HOSTS.get(key)
        or closest(f"experimental.{key}", facts.HOOKS, 0.95)
        or closest(key, _KNOWN)
    )
