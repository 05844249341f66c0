"""The values of a plugin's options: the author's, or made-up ones.

Hooks get only what a user has saved. MCP servers also get an option's `default`, or else an empty text.
"""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from hookproof.common.words import closest, suggestion
from hookproof.hosts.command_hooks.plugin import LoadedPlugin
from hookproof.hosts.command_hooks.scenario import HookWorld
from hookproof.hosts.command_hooks.trace import WorldPaths

PREFIX = "CLAUDE_PLUGIN_OPTION_"
HOW_TO_SET = "give it a value under [user_config] in hookproof.toml"
_PLACEHOLDER = re.compile(r"\$\{user_config\.([^}]+)\}")
# By a word of the key, for code that parses the value.
_PLAUSIBLE = {
    "url|uri|endpoint|webhook": "https://made-up.example.com",
    "host|hostname|domain": "made-up.example.com",
    "email": "made-up@example.com",
    "port": "18080",
}


def variable_of(key: str) -> str:
    return PREFIX + re.sub(r"[^A-Za-z0-9_]", "_", key).upper()


def options_named(text: str) -> list[str]:
    return list(dict.fromkeys(_PLACEHOLDER.findall(text)))


def how_to_declare(plugin: LoadedPlugin, key: str) -> str:
    near = closest(key, plugin.options, 0.7)
    return f"name it `{near}`" if near else "declare it under `userConfig` in the manifest"


def how_to_do_without(plugin: LoadedPlugin, error: str) -> str | None:
    """The fix for an error that names the variable of an option which is not set."""
    unset = plugin.options.keys() - {*lacking(plugin, HookWorld()), *plugin.config.user_config}
    if key := next((key for key in sorted(unset) if re.search(rf"\b{variable_of(key)}\b", error)), None):
        return f"make `{key}` required, or read it with a fallback: hooks do not get an option's `default`"
    return None


def filled_in(text: str, values: Mapping[str, Any]) -> str:
    return _PLACEHOLDER.sub(lambda found: as_text(values.get(found[1], found[0])), text)


def as_text(value: Any) -> str:
    """As JavaScript's `String` gives it."""
    if isinstance(value, list):
        return ",".join(map(as_text, value))
    return value if isinstance(value, str) else json.dumps(value).removesuffix(".0")


def chosen_values(plugin: LoadedPlugin, world: HookWorld) -> dict[str, Any]:
    """What the author has set. None stands for an option that is to stay unset."""
    by_variable = {key: world.env[name] for key in plugin.options if (name := variable_of(key)) in world.env}
    return {**plugin.config.user_config, **by_variable, **world.user_config}


def lacking(plugin: LoadedPlugin, world: HookWorld) -> list[str]:
    """The options that have no value from the author, and that are required or keep a hook from starting."""
    named = options_named(" ".join(hook.command for hook in plugin.handlers if hook.exec_form))
    needed = (key for key, option in plugin.options.items() if option.get("required") or key in named)
    return [key for key in needed if key not in chosen_values(plugin, world)]


def made_up_values(plugin: LoadedPlugin, world: HookWorld, places: WorldPaths) -> dict[str, Any]:
    keys = (key for key in lacking(plugin, world) if plugin.options[key].get("default", "") in ("", []))
    return {key: _made_up(key, plugin.options[key], places) for key in keys}


def saved_values(plugin: LoadedPlugin, world: HookWorld, places: WorldPaths) -> dict[str, Any]:
    """What the scenario's user has saved."""
    defaults = {key: plugin.options[key].get("default") for key in lacking(plugin, world)}
    values = defaults | made_up_values(plugin, world, places) | chosen_values(plugin, world)
    return {key: value for key, value in values.items() if value is not None}


def server_values(plugin: LoadedPlugin, world: HookWorld, places: WorldPaths) -> dict[str, Any]:
    defaults = {key: option.get("default", "") for key, option in plugin.options.items()}
    return defaults | saved_values(plugin, world, places)


def _made_up(key: str, option: Mapping[str, Any], places: WorldPaths) -> Any:
    words = re.sub(r"([a-z])([A-Z])", r"\1_\2", key).lower()
    texts = (text for names, text in _PLAUSIBLE.items() if re.search(rf"(^|_)({names})$", words))
    value = {
        "string": next(iter(option.get("options") or texts), f"made-up-{words.replace('_', '-')}"),
        "number": min(max(1, option.get("min", 1)), option.get("max", float("inf"))),
        "boolean": True,
        "directory": str(places.made_up_file.parent),
        "file": str(places.made_up_file),
    }[option["type"]]
    return [value] if option.get("multiple") and option["type"] == "string" else value


def misfits(plugin: LoadedPlugin, values: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """The keys of values that no user could have saved, each with why."""
    for key, value in values.items() if plugin.loads else ():
        if key not in plugin.options:
            yield key, f"the plugin declares no option `{key}`{suggestion(key, plugin.options)}"
        elif value is not None and (wanted := _unmet(plugin.options[key], value)):
            yield key, f"the option `{key}` must be {wanted}"


def _unmet(option: Mapping[str, Any], value: Any) -> str | None:
    if option["type"] == "boolean":
        return None if isinstance(value, bool) else "true or false"
    if option["type"] == "number":
        least, most = option.get("min", float("-inf")), option.get("max", float("inf"))
        bounds = "".join(f", with `{key}` {option[key]}" for key in ("min", "max") if key in option)
        return None if type(value) in (int, float) and least <= value <= most else f"a number{bounds}"
    if choices := option.get("options"):
        return None if value in choices else f"one of {', '.join(choices)}"
    texts = value if option.get("multiple") and isinstance(value, list) else [value]
    return None if all(isinstance(text, str) and "\0" not in text for text in texts) else "text"
