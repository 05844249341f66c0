"""The keys of the object that a plugin returns."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from hookproof import Finding
from hookproof.common.words import closest
from hookproof.hosts.opencode import facts
from hookproof.hosts.opencode.locations import key_pattern, place_of_pattern
from hookproof_contracts.opencode.evidence import OpenCodeEvidence
from hookproof_contracts.opencode.suite import contract, recorded

_KNOWN = (*facts.HOOKS, *facts.REGISTRATIONS)
_FROM_OTHER_HOSTS = {
    "PreToolUse": facts.BEFORE,
    "PostToolUse": facts.AFTER,
    "UserPromptSubmit": facts.MESSAGE,
    "PreCompact": facts.COMPACTING,
}
_SOUNDS_LIKE_A_HOOK = re.compile(
    r"\.|^on[A-Z_]|before|after|session|tool|message|prompt|start|stop|init|exit", re.IGNORECASE
)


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
        problems = list(_problems(keys))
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
            yield evidence.finding(
                evidence.everyday, None, message, fix, [place], None if is_sure else "warn"
            )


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
                bool(fix or _SOUNDS_LIKE_A_HOOK.search(key)),
            )


def _nested_hooks(key: str, shape: Mapping[str, Any]) -> Iterator[str]:
    for inner, value in shape.items():
        if value == "function":
            names = [f"{key}.{inner}", *([inner] if key == "hooks" or "." in inner else [])]
            yield from (name for name in names if name in facts.HOOKS)
        elif isinstance(value, dict):
            yield from _nested_hooks(f"{key}.{inner}", value)


def _fix_for(key: str) -> str | None:
    if key in facts.EVENTS:
        return f'use the `event` hook, and test `event.type === "{key}"`'
    if key == "permission.ask":
        return "watch for the `permission.asked` event, or throw in `tool.execute.before`"
    near = (
        _FROM_OTHER_HOSTS.get(key)
        or closest(f"experimental.{key}", facts.HOOKS, 0.95)
        or closest(key, _KNOWN)
    )
    return f'use "{near}"' if near else None
