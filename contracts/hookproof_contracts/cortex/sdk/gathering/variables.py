"""The variables that a tool reads or needs, and has not declared."""

import re
from collections.abc import Mapping, Sequence

from cortex_ref.sdk.manifest import ProcessTool
from hookproof.diagnosis.settings import Attempt, lacked
from hookproof.source.syntax import Script
from hookproof.source.variables import VariableRead, environment_reads
from hookproof_contracts.cortex.sdk.gathering.calls import ToolResult, call
from hookproof_contracts.cortex.sdk.gathering.sandboxed_host import SandboxedHost

_USUAL = ("PATH", "HOME", "USER", "LANG", "TMPDIR")
_MOST_SUSPECTS = 15
_OF_THE_SHELL = re.compile(
    r"BASH\w*|PWD|OLDPWD|IFS|S?RANDOM|SECONDS|LINENO|PPID|E?UID|OPT(ARG|IND)|REPLY|FUNCNAME|PIPESTATUS|SHLVL"
    r"|HOSTNAME|(OS|HOST|MACH)TYPE|EPOCH\w+|PS\d|.*[^A-Z\d_].*|[\d_]+"
)
_OPTIONAL = re.compile(r"TMPDIR|TE?MP|LANG|LC_\w+|TZ|TERM|XDG_\w+|NO_COLOR|NODE_ENV|\w*DEBUG|CI")
_NAMED = re.compile(r"\b[A-Z][A-Z\d]*(?:_[A-Z\d]+)+\b")


def undeclared_reads(tool: ProcessTool, scripts: Sequence[Script]) -> list[VariableRead]:
    reads = (read for read in environment_reads(scripts) if not _OF_THE_SHELL.fullmatch(read.name))
    return [read for read in reads if read.name not in (*tool.inherited, *tool.env)]


def is_optional(name: str) -> bool:
    """Code that reads one of these expects it to be unset."""
    return bool(_OPTIONAL.fullmatch(name))


def names(text: str, variable: str) -> bool:
    return bool(re.search(rf"\b{re.escape(variable)}\b", text))


def declared_and_lacked(tool: ProcessTool, failed: ToolResult, host: SandboxedHost) -> list[str]:
    """The declared variables that a sandbox lacks, and without which this call fails."""

    def attempt(values: Mapping[str, str]) -> Attempt:
        if not (declared := {name: value for name, value in values.items() if name in unset}):
            return first
        done = call(tool.model_copy(update={"env": declared | tool.env}), failed.case, host)
        return Attempt(done.worked or bool(done.hosts and not failed.hosts), done.exit, done.said)

    unset = [name for name in tool.inherited if name not in (*host.environment, *tool.env)]
    first = Attempt(False, failed.exit, failed.said)
    return lacked(first, unset, (), attempt)


def needed(
    tool: ProcessTool, failed: ToolResult, reads: Sequence[VariableRead], host: SandboxedHost
) -> list[str]:
    """The undeclared variables without which this call fails, found by making it again with them."""
    read = [read.name for read in reads]
    suspects = [
        name
        for name in dict.fromkeys([*_USUAL, *_NAMED.findall(failed.said), *read])
        if name not in (*tool.inherited, *tool.env)
    ][:_MOST_SUSPECTS]

    def given(variables: Sequence[str]) -> ToolResult:
        values = {name: host.environment.get(name, "1") for name in variables}
        return call(tool.model_copy(update={"env": values | tool.env}), failed.case, host)

    if not (with_all := given(suspects)).worked:
        blamed = (name for name in suspects if name in read and names(failed.said, name))
        return [name for name in blamed if with_all.said != failed.said]
    for name in list(suspects):
        if given(others := [other for other in suspects if other != name]).worked:
            suspects = others
    return suspects
