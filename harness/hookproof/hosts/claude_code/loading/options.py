"""The options that a manifest asks the user for, and the commands that name them."""

from collections.abc import Iterator, Mapping
from typing import Any

from hookproof.common.documents import Document, Pointer
from hookproof.common.schema import Violation
from hookproof.common.words import closest
from hookproof.hosts.command_hooks.plugin import LoadedPlugin
from hookproof.hosts.command_hooks.user_config import options_named


def declarations(manifest: Mapping[str, Any]) -> Iterator[tuple[Pointer, dict[str, Any]]]:
    """Each pointer ends with the option's key. A marketplace's entry may hold anything."""
    channels = manifest.get("channels")
    holders: list[tuple[Pointer, Any]] = [((), manifest)]
    holders += ((("channels", n), c) for n, c in enumerate(channels if isinstance(channels, list) else ()))
    for at, holder in holders:
        if isinstance(holder, dict) and isinstance(options := holder.get("userConfig"), dict):
            yield from (((*at, "userConfig", key), o) for key, o in options.items() if isinstance(o, dict))


def add_options(plugin: LoadedPlugin, manifest: Document) -> None:
    for at, option in declarations(manifest.value):
        if not plugin.facts.schema("manifest").part("definitions", "option").violations(option):
            plugin.options.setdefault(str(at[-1]), option)


def bad_choices(manifest: Mapping[str, Any]) -> Iterator[Violation]:
    """The rules for `options` that a schema cannot state, in a manifest that fits the schema."""
    for at, option in declarations(manifest):
        if not (choices := option.get("options")):
            continue
        if len({choice.lower() for choice in choices}) < len(choices):
            yield Violation.at((*at, "options"), "must not repeat a value, in any letter case")
        elif option["type"] != "string" or option.get("multiple") or option.get("sensitive"):
            yield Violation.at((*at, "options"), "is only for a string that is not `multiple` or `sensitive`")
        elif "default" in option and option["default"] not in choices:
            yield Violation.at((*at, "default"), "must be one of `options`")
        elif "default" not in option and not option.get("required"):
            yield Violation.at(at, 'has `options`, and so needs a `default` or "required": true')


def report_unset_options(plugin: LoadedPlugin) -> None:
    """The host starts no hook or server that names an option with no value."""
    for server in plugin.mcp_servers:
        for key in (key for key in options_named(str(server.spec)) if key not in plugin.options):
            message = f"The host never starts the MCP server `{server.name}`: no option `{key}` is declared."
            plugin.complain("mcp", message, server.file, server.line, _declare(plugin, key))
    for hook in (hook for hook in plugin.handlers if hook.exec_form and hook.origin == "plugin"):
        for key in options_named(hook.command):
            if key not in plugin.options:
                message = f"The host never starts this hook: no option `{key}` is declared."
                plugin.complain("hooks", message, hook.file, hook.line, _declare(plugin, key))
            elif not plugin.options[key].get("required"):
                message = (
                    f"Until the user saves a value for `{key}`, the host shows an error and skips this hook."
                )
                message += " Hooks do not get an option's `default`." * ("default" in plugin.options[key])
                fix = "make the option `required`, or read its variable with a fallback"
                plugin.complain("hooks", message, hook.file, hook.line, fix, harmless=True)


def _declare(plugin: LoadedPlugin, key: str) -> str:
    near = closest(key, plugin.options, 0.7)
    return f"name it `{near}`" if near else "declare it under `userConfig` in the manifest"
