"""The errors that no world excuses."""

import re
from collections.abc import Sequence

from hookproof.exploration.made_up import MadeUpWorld
from hookproof.source.syntax import Script

HOW_TO_DEFINE = "define or import it, or correct its spelling"
_UNDEFINED = re.compile(
    r"name '(\w+)' is not defined|(?<![\w'])([\w$]+) is not defined|Can't find variable: ([\w$]+)"
    r"|Cannot access '([\w$]+)' before initialization"
    r"|module '(?:re|json|datetime)' has no attribute '([a-z]\w*)'"
)
_UNBOUND = re.compile(r"(?m): (?:line )?\d+: \$?(\w+)(?:\[\w*\])?: (?:unbound variable|parameter not set)$")
# A terminal, a CI service or another system sets these together, and we may have set one alone.
_COME_TOGETHER = re.compile(
    r"(TERM|TMUX|ITERM|KITTY|WEZTERM|ZELLIJ|VSCODE|WT|WSL|SSH"
    r"|XDG|DBUS|WAYLAND|DISPLAY|CI|GITHUB|RUNNER|GITLAB|CONDA)(_\w+)?"
    r"|(LOCAL)?APPDATA|USER(PROFILE|NAME)|MSYSTEM|WINDIR|SYSTEMROOT|PROGRAMFILES"
)
_TAKES_VARIABLES = re.compile(r"\beval\b|\b(export|declare)\s+(-\w+\s+)?\"?\$|printf -v")


def undefined_name(message: str, world: MadeUpWorld, scripts: Sequence[Script]) -> str | None:
    """Not where the plugin itself says that a setting "is not defined", or has evaluated a word of ours."""
    if not (found := _UNDEFINED.search(message)):
        return None
    name = next(filter(None, found.groups()))
    is_its_own_message = any(found[0] in script.code for script in scripts)
    is_written = any(re.search(rf"(?<![\w$]){re.escape(name)}(?![\w$])", script.code) for script in scripts)
    is_ours = name in ("sample", "other") and bool(world.settings)
    return name if is_written and not is_its_own_message and not is_ours else None


def unset_variable(stderr: str, world: MadeUpWorld, scripts: Sequence[Script]) -> str | None:
    """One that ended a shell under `set -u`, unless a user in a world like ours would have had it."""
    if not (found := _UNBOUND.search(stderr)) or _COME_TOGETHER.fullmatch(name := found[1]):
        return None
    code = "\n".join(script.code for script in scripts)
    could_come_from_ours = (
        _TAKES_VARIABLES.search(code)
        or re.search(rf"\b{name}\+?=|\b(read|for|local)\b.*\b{name}\b", code)
        or any(not document.text for document in world.documents)  # as one that is sourced is
    )
    # In arithmetic, bash takes a word that it has read for the name of a variable.
    is_our_word = any(name in document.text for document in world.documents) or name not in code
    return None if world.is_guessed and (could_come_from_ours or is_our_word) else name


def is_our_value(rejected: str, world: MadeUpWorld, faulted_keys: Sequence[str] = ()) -> bool:
    """Whether an answer may be wrong only since it passes on something that we made up, or left out."""
    ours = (word for text in world.guesses for word in re.findall(r"[\w<>-]+", text))
    pairs = re.findall(r'(\w*)"?\s*:\s*"?([\w-]*)"?\s*[,}]', rejected)
    values = [value for key, value in pairs if key in faulted_keys] or [value for _, value in pairs]
    return world.is_guessed and not {"null", "", "sample", "other", *ours}.isdisjoint(values)
