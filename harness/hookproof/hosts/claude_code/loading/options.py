"""The options that a manifest asks the user for, and the commands that name them."""

from collections.abc import Iterator, Mapping
from typing import Any

from hookproof.common.documents import Document, Pointer
from hookproof.common.schema import Violation
from hookproof.hosts.command_hooks.plugin import LoadedPlugin
from hookproof.hosts.command_hooks.user_config import how_to_declare, options_named


def declarations(manifest: Mapping[str, Any]) -> Iterator[tuple[Pointer, dict[str, Any]]]:
    """In a manifest that fits the schema. Each pointer ends with the option's key."""
    holders: list[tuple[Pointer, Any]] = [((), manifest)]
    holders += ((("channels", n), c) for n, c in enumerate(manifest.get("channels", ())))
    for at, holder in holders:
        yield from (
            ((*at, "userConfig", key), option) for key, option in holder.get("userConfig", {}).items()
        )


def add_options(plugin: LoadedPlugin, manifest: Document) -> None:
    for at, option in declarations(manifest.value):
        plugin.options.setdefault(str(at[-1]), option)


def bad_choices(manifest: Mapping[str, Any]) -> Iterator[Violation]:
    """The rules for `options` that a schema cannot state."""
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
        filled_in = [server.spec.get(field) for field in ("command", "args", "env", "url", "headers")]
        for key in (key for key in options_named(str(filled_in)) if key not in plugin.options):
            message = f"The host never starts the MCP server `{server.name}`: no option `{key}` is declared."
            plugin.complain("mcp", message, server.file, server.line, how_to_declare(plugin, key))
    for hook in (hook for hook in plugin.handlers if hook.exec_form and hook.origin == "plugin"):
        for key in options_named(hook.command):
            if key in plugin.options and not plugin.options[key].get("required"):
                message = (
                    f"Until the user saves a value for `{key}`, the host shows an error and skips this hook."
                )
                message += " Hooks do not get an option's `default`." * ("default" in plugin.options[key])
                fix = "make the option `required`, or read its variable with a fallback"
                plugin.complain("hooks", message, hook.file, hook.line, fix, harmless=True)
