"""The real host's own account of what it could not load."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from hookproof.common.words import excerpt
from hookproof.hosts.claude_code.discover import HOOKS, MANIFEST
from hookproof.hosts.claude_code.real.journal import UserAction
from hookproof.hosts.claude_code.real.session import RealSession
from hookproof.hosts.command_hooks.plugin import LoadedPlugin, LoadProblem, Topic
from hookproof.hosts.command_hooks.real.process import Message
from hookproof.hosts.command_hooks.trace import WorldPaths
from hookproof.model.errors import Blocked

MODULE, LSP, DROPPED = "module", "lsp", "dropped hook"
# These reach the debug log, and not `plugin_errors`.
_LOGGED = {
    MODULE: r"hooks module (?P<plugin>\S+)@inline (?P<message>(?:failed to load|could not build \$): .*)",
    DROPPED: r"Plugin (?P<plugin>\S+): (?P<message>hooks\..*; entry ignored)",
    LSP: r"(?P<message>(?:LSP config validation failed|Failed to read/parse \S*(?:lsp|LSP)).*?"
    r" in plugin (?P<plugin>\S+): .*)",
}
_LONGEST = 400


@dataclass(frozen=True)
class LoadError:
    plugin: str  # its name, or `inline[N]` if the host did not get that far
    kind: str
    message: str


@dataclass(frozen=True)
class LoadReport:
    init: Message
    errors: list[LoadError]


def load_report(session: RealSession, *options: str) -> LoadReport:
    """Start the host and take one turn, which the plugin's command hooks sit out."""
    log, turn = session.driver.setting.folder / "debug.log", UserAction()
    session.begin(UserAction(), f"--debug-file={log}", *options)
    session.driver.say("Hello", turn)
    session.driver.stop(UserAction())  # the log is complete only then
    init = next((message for _, message in turn.messages if message.get("subtype") == "init"), None)
    if init is None or not log.is_file() or log.is_symlink():
        raise Blocked("The real Claude Code did not say what it had loaded.", "leave out --host real")
    errors = [
        LoadError(error["plugin"].removesuffix("@inline"), error["type"], error["message"])
        for error in init.get("plugin_errors", ())
    ]
    text = log.read_text(encoding="utf-8", errors="replace")
    for kind, pattern in _LOGGED.items():
        found = re.finditer(rf'\[(?:ERROR|WARN)\] "?{pattern}', text)
        errors += (LoadError(match["plugin"], kind, match["message"]) for match in found)
    return LoadReport(init, list(dict.fromkeys(errors)))


def as_problems(report: LoadReport, plugin: LoadedPlugin, places: WorldPaths) -> Iterator[LoadProblem]:
    """For a start with this plugin alone."""
    for error in report.errors:
        said = error.message.replace(f"{places.install}/", "").partition("; $ is always spelled")[0]
        is_of_hooks = error.kind in (MODULE, DROPPED, "hook-load-failed") or said.endswith("(hooks)")
        topic: Topic = "hooks" if is_of_hooks else "manifest"
        named = max((file for file in sorted(plugin.files) if file in said), key=len, default=None)
        usual = plugin.module if error.kind == MODULE else HOOKS if is_of_hooks else MANIFEST
        line = re.search(rf"{re.escape(named)}:(\d+)", said) if named else None
        yield LoadProblem(
            topic,
            f"The real host reports: {excerpt(places.masked(said), _LONGEST)}",
            named or usual or MANIFEST,
            int(line[1]) if line else 1,
            "correct it; `claude plugin validate` may say more",
            harmless=plugin.has_dependencies and "no loaded plugin provides" in said,
        )
