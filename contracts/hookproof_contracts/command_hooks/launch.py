"""Every command reaches its script and starts it: under /bin/sh, from another folder, once installed."""

import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from hookproof import Finding
from hookproof.common.words import excerpt
from hookproof.hosts.command_hooks.locations import (
    place_of_error,
    place_of_frames,
    place_of_pattern,
    place_of_text,
)
from hookproof.hosts.command_hooks.needs import own_program
from hookproof.hosts.command_hooks.plugin import LoadedPlugin, McpServer
from hookproof.model.results import Status
from hookproof.sandbox.notes import Lookup
from hookproof.source.shell import language_of_interpreter
from hookproof.source.syntax import text
from hookproof_contracts.command_hooks.evidence import HookEvidence, first_at_each_place
from hookproof_contracts.command_hooks.gathering.causes import Cause
from hookproof_contracts.command_hooks.gathering.edits import quoted_paths
from hookproof_contracts.command_hooks.gathering.matching_events import command_that_fires
from hookproof_contracts.command_hooks.gathering.obstacles import ANY_PROJECT_HAS, Barrier, anchor_of
from hookproof_contracts.command_hooks.gathering.references import quoted_twice, unquoted_paths
from hookproof_contracts.command_hooks.gathering.scenarios import Kind
from hookproof_contracts.command_hooks.launch_findings import barred_by, misbehaviour
from hookproof_contracts.command_hooks.shared import contract, recorded

_SOURCE = recorded("How commands are started", "launch-path")
_TESTED_FOR = re.compile(r"""\b(?:exists|isfile|existsSync)\(\s*["']([\w./-]+)["']\s*\)""")


@contract(
    "launch.unquoted-path",
    "A space in the plugin's path breaks nothing.",
    source=_SOURCE,
    prepare=HookEvidence.play,
)
def unquoted_path(evidence: HookEvidence) -> Iterator[Finding]:
    findings, explained = [], set()
    for handler in evidence.handlers("command"):
        rerun = command_that_fires(handler, evidence.plugin)
        for script in evidence.host.scripts[handler]:
            for node in unquoted_paths(evidence.host, handler, script):
                explained.add(handler)
                message = (
                    f"`{excerpt(text(node), 60)}` is not quoted, so a space in that path splits it in two."
                )
                # A user's own home folder either has a space or has none.
                status: Status | None = "warn" if evidence.plugin.scope == "user" else None
                fix = "put the path in double quotes"
                variable = re.search(r"\$\{?(\w+)", text(node))
                cause = variable[1] if variable else None
                line = script.line(node)
                edits = quoted_paths(evidence.host, handler, script, line)
                findings.append(Finding(message, script.file, line, fix, rerun, status, cause, edits))
        for name in quoted_twice(handler):
            explained.add(handler)
            message = f"The host quotes `${name}` itself, so in quotes a spaced path gains quote marks."
            findings.append(
                Finding(message, handler.file, handler.line, f"write ${{{name}}}", rerun, group=name)
            )
    for handler, run in evidence.record.space_sensitive.items():
        if handler not in explained:
            place = place_of_error(
                evidence.host, run, rf"{evidence.facts.variables.root}|__file__|__dirname|import\.meta|\$0"
            )
            message = f"With a space in the {evidence.plugin.noun}'s path, the hook {misbehaviour(run)}"
            findings.append(
                evidence.finding(run, message, place, "quote the path, or pass it as one argument")
            )
    return first_at_each_place(findings)


@contract(
    "launch.placeholder",
    "Each variable in a path is one that the host or the shell fills in.",
    source=_SOURCE,
)
def placeholder(evidence: HookEvidence) -> Iterator[Finding]:
    names = evidence.facts.variables
    for server in evidence.plugin.mcp_servers:
        for word in _words(server):
            found = re.match(
                rf"\${names.prefix}\w+|\$\{{(?!{names.root})\w*(PLUGIN_(ROOT|DIR)|extensionPath)\}}", word
            )
            if found:
                message = (
                    f"The host leaves `{found[0]}` as it is in the command of the MCP server `{server.name}`."
                )
                yield Finding(message, server.file, server.line, f"write {names.in_braces}, with braces")
    if evidence.plugin.handlers or not evidence.plugin.mcp_servers:
        yield from barred_by(evidence, Barrier.PLACEHOLDER)


@contract(
    "launch.missing-file",
    "Every script that a command names is in the plugin.",
    source=_SOURCE,
    prepare=HookEvidence.play,
)
def missing_file(evidence: HookEvidence) -> Iterator[Finding]:
    for server in evidence.plugin.mcp_servers:
        for word in _words(server)[:3]:
            path = posixpath.normpath(word.removeprefix(f"{evidence.facts.variables.in_braces}/"))
            if (
                word.startswith(f"{evidence.facts.variables.in_braces}/")
                and "$" not in path
                and not evidence.plugin.ships(path)
            ):
                message = (
                    f"The MCP server `{server.name}` needs `{path}`, which users of the plugin do not get."
                )
                status: Status | None = "warn" if evidence.plugin.sets_itself_up else None
                fix = "commit the file, or correct the path"
                yield Finding(message, server.file, server.line, fix, status=status)
    if evidence.plugin.handlers or not evidence.plugin.mcp_servers:
        yield from barred_by(evidence, Barrier.MISSING)
        yield from first_at_each_place(_not_found_at_run_time(evidence))


def _not_found_at_run_time(evidence: HookEvidence) -> Iterator[Finding]:
    """The plugin's own programs, where only a run shows the name. The error may well have been hidden."""
    plugin, barred = evidence.plugin, {found.handler for found in evidence.obstacles}
    for run in (run for run in evidence.record.runs if run.handler not in barred):
        for lookup in run.notes.missing_programs:
            own = own_program(evidence.host, run.handler, lookup.name)
            if own or lookup.name.endswith((".sh", ".py")):
                message = (
                    f"`{lookup.name}` is not on a hook's PATH, which holds no folder of the {plugin.noun}."
                )
                fix = f'call it as "{anchor_of(plugin)}/{own or lookup.name}"'
                yield evidence.finding(
                    run, message, place_of_text(evidence.host, run.handler, lookup.name), fix
                )
        for spawn in run.notes.spawns if evidence.plugin.scope == "plugin" else ():
            is_interpreter = language_of_interpreter(os.path.basename(spawn.argv[0]))
            script = spawn.argv[1] if is_interpreter and spawn.argv[1:] else spawn.argv[0]
            path = os.path.relpath(script, run.places.install) if os.path.isabs(script) else ".."
            if not path.startswith("..") and not os.path.exists(plugin.real_path(path)):
                place = place_of_frames(evidence.host, run, spawn.frames, os.path.basename(path))
                message = f"`{path}` does not exist in the plugin."
                yield evidence.finding(run, message, place, "add the file, or correct the path")


@contract(
    "launch.not-runnable",
    "Every script can be started: it has its run bit, its `#!` line and Unix line endings.",
    source=_SOURCE,
)
def not_runnable(evidence: HookEvidence) -> Iterator[Finding]:
    return barred_by(evidence, Barrier.NOT_RUNNABLE)


@contract(
    "launch.relative-path",
    "The plugin's own files are not looked for in the user's project.",
    source=_SOURCE,
    prepare=HookEvidence.play,
)
def relative_path(evidence: HookEvidence) -> Iterator[Finding]:
    for server in evidence.plugin.mcp_servers:
        for word in _words(server):
            if (
                _own_file(evidence.plugin, word)
                and re.search(r"/|\.([cm]?js|ts|py|sh)$", word)
                and not _has_folder(evidence.plugin, server)
            ):
                message = (
                    f"The MCP server `{server.name}` starts in the user's project, where `{word}` is not."
                )
                path = f"{evidence.facts.variables.in_braces}/{word.removeprefix('./')}"
                edits = evidence.plugin.editor(server.file).replace_value(server.line, None, word, path)
                yield Finding(message, server.file, server.line, f"write {path}", edits=edits)
    if evidence.plugin.handlers or not evidence.plugin.mcp_servers:
        barred = [*barred_by(evidence, Barrier.RELATIVE)]
        # Beside a failure with the same cause, a milder case is one more place.
        failing = {found.group for found in barred if not found.status}
        yield from (replace(found, status=None) if found.group in failing else found for found in barred)
        yield from first_at_each_place(_opened_in_the_project(evidence))


def _opened_in_the_project(evidence: HookEvidence) -> Iterator[Finding]:
    for run in evidence.record.runs if evidence.plugin.scope == "plugin" else ():
        if run.handler.starts_in_plugin:
            continue
        found = {os.path.basename(lookup.name) for lookup in run.notes.opened if lookup.found}
        # A file that is tested for and not found is never opened, so only the code shows it.
        code = "".join(
            script.code for script in evidence.host.scripts[run.handler] if run.scenario.name == Kind.SESSION
        )
        for lookup in (*run.notes.opened, *map(Lookup, _TESTED_FOR.findall(code))):
            if not os.path.isabs(lookup.name) and os.path.basename(lookup.name) not in found:
                place = place_of_frames(evidence.host, run, lookup.frames, lookup.name)
                beside = posixpath.join(posixpath.dirname(place[0]), lookup.name)
                if _own_file(evidence.plugin, lookup.name) or _own_file(evidence.plugin, beside):
                    message = f"`{lookup.name}` is looked for in the user's project, and not in the plugin."
                    fix = f"build the path from {evidence.facts.variables.root}"
                    yield evidence.finding(run, message, place, fix)


def _own_file(plugin: LoadedPlugin, path: str) -> bool:
    return posixpath.normpath(path) in plugin.files and not ANY_PROJECT_HAS.fullmatch(
        posixpath.normpath(path)
    )


def _words(server: McpServer) -> list[str]:
    is_local = server.spec.get("type", "stdio") == "stdio"
    return [server.spec["command"], *server.spec.get("args", ())] if is_local else []


def _has_folder(plugin: LoadedPlugin, server: McpServer) -> bool:
    """Whether an option such as `--directory` moves the server into the plugin. The host ignores `cwd`."""
    return any(plugin.facts.variables.in_braces in word for word in _words(server))


@contract(
    "launch.shell-dialect",
    "Code that runs under /bin/sh uses no syntax that only bash has.",
    source=recorded("How commands are started", "environment"),
)
def shell_dialect(evidence: HookEvidence) -> Iterator[Finding]:
    return barred_by(evidence, Barrier.DIALECT)


@contract(
    "launch.stream-device",
    "A hook uses its standard streams as they are, and does not open /dev/stdin or /dev/stderr.",
    source=recorded("How commands are started", "environment"),
    prepare=HookEvidence.play,
)
def stream_device(evidence: HookEvidence) -> Iterator[Finding]:
    message = "The host's streams are sockets, which Linux cannot open as `{}`."
    fix = "use `cat` alone, `>&2`, `sys.stdin` or `readFileSync(0)`"
    opens = r"""(?:^[ \t]*|[(`])(?:\w+=\W{0,3})?(?:cat|jq)\b[^|\n]*?(/dev/stdin)|\$\(\s*<\s*(/dev/stdin)"""
    opens += r"""|(?:readFileSync|readFile|open)\(\s*["'](/dev/std(?:in|out|err))"""
    findings = []
    for script in evidence.host.all_scripts if evidence.handlers("command") else ():
        for found in re.finditer(opens, script.code, re.MULTILINE):
            line = script.line_of_offset(found.end())
            # A script that a pipe feeds may open it, so the failing run must be seen, or its silence.
            if any(
                not r.completed.read_stdin
                for r in evidence.record.runs
                if script in evidence.host.scripts[r.handler]
            ):
                findings.append(Finding(message.format(found[found.lastindex or 0]), script.file, line, fix))
    for trouble in evidence.troubled([Cause.STREAM_DEVICE]):
        device = re.search(r"/dev/(std\w+|fd/\d)", trouble.run.completed.stderr)
        name = device[0] if device else "/dev/stdin"
        place = place_of_pattern(evidence.host, trouble.run.handler, re.escape(name))
        findings.insert(0, evidence.finding(trouble.run, message.format(name), place, fix))
    return first_at_each_place(findings)
