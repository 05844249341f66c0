"""Variables in a handler's command that nothing fills in. Each comes as a message, its fix and its line."""

import re
from collections.abc import Iterator

from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.launch import plugin_variables
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.command_hooks.user_config import how_to_declare, options_named
from hookproof.source.shell import commands
from hookproof.source.syntax import text

_NAMES_A_FOLDER = re.compile(
    r"(?i)(?:\$\{|%)(\w*(?:plugin|root|claude|extension|skill|hook|workspace)\w*)(?:\}/|%)"
)


def unfilled_placeholders(host: HookHost, handler: Hook) -> Iterator[tuple[str, str, int]]:
    if refusal := host.why_refused(handler):
        fix = "use `args`" if "user_config" in refusal else f"use ${host.facts.variables.project}"
        yield f"The host refuses to run this command: {refusal}.", fix, handler.line
    elif handler.exec_form:
        for key in (key for key in options_named(handler.command) if key not in host.plugin.options):
            message = f"The host refuses to run this command: no option `{key}` is declared."
            yield message, how_to_declare(host.plugin, key), handler.line
        yield from _without_a_shell(handler)
    else:
        yield from ((message, fix, handler.line) for message, fix in _in_a_shell(handler))


def _without_a_shell(handler: Hook) -> Iterator[tuple[str, str, int]]:
    program, arguments = handler.spec["command"], handler.spec["args"]
    names = handler.host_facts.variables
    filled_in = re.compile(rf"\$\{{({'|'.join(names.placeholders)}|user_config\.\w+)\}}")
    runs_code = "-c" in arguments or "-e" in arguments
    for index, word in enumerate([program] if runs_code else [program, *arguments], -1):
        if "/" in word and (left := re.search(r"^~/|\$\{?[A-Za-z_]\w+\}?", filled_in.sub("", word))):
            fix = f"write {names.in_braces}, with braces; only the host's three paths are filled in"
            message = f"With `args` there is no shell, so `{left[0]}` stays as it is written."
            yield message, fix, handler.line_of("args", index)
    if re.search(r"""^[\w.-]+ |^["']""", program):
        fix = "name the program alone, and move the rest to `args`"
        message = f"With `args` there is no shell, so all of `{program}` is taken as one program's name."
        yield message, fix, handler.line


def _in_a_shell(handler: Hook) -> Iterator[tuple[str, str]]:
    names = handler.host_facts.variables
    replaced = "|".join(names.replaced) if handler.origin == "plugin" else ""
    kept_literal = re.compile(rf"""(^'[^']*|\\)\$(?!\{{({replaced})\}})\{{?{names.prefix}""")
    is_set = (*names.named(project=True, hooks_folder=True), *names.sometimes, *plugin_variables(handler))
    for command in commands(handler.script):
        for word in filter(None, (command.words[0], command.script)):
            named = _NAMES_A_FOLDER.match(word.text)
            if kept_literal.search(text(word.node)):
                yield (
                    f"Neither the shell nor the host expands the variable in {text(word.node)}.",
                    "use double quotes",
                )
            elif bare := next((name for name in names.text_only if f"${name}" in text(word.node)), None):
                yield (
                    f"`{bare}` is no variable, and the host replaces it only in braces.",
                    f"write ${{{bare}}}",
                )
            elif named and named[1] not in is_set and not re.search(rf"\b{named[1]}(=|:?-)", handler.command):
                fix = f"use {names.in_braces if handler.root else names.project_folder}"
                yield f"The host does not set `{named[1]}` for this hook, so the path leads nowhere.", fix
