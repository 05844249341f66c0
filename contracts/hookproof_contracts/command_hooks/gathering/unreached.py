"""What coverage shows that no input reached, in a handler that did run."""

import re
from collections.abc import Sequence

from hookproof.hosts.command_hooks.trace import HookRun
from hookproof.model.coverage import Coverage
from hookproof.source.syntax import Script, text
from hookproof_contracts.command_hooks.gathering.symptoms import EXITS_2

FEWEST_MISSED = 5  # lines behind an opening check
_BLOCKS = re.compile(rf"""{EXITS_2}|["']deny\\?["']|["']block\\?["']""")
_BLOCKING_JSON = re.compile(r"""[dD]ecision\\?["']?\s*:\s*\\?["'](block|deny)\b""")
_LEAVES = re.compile(r"\b(exit|return)\b")
_FUNCTIONS = ("function_definition", "function_declaration", "function_expression", "arrow_function")


def early_exit(script: Script, runs: Sequence[HookRun], coverage: Coverage) -> tuple[int, int] | None:
    """The line where every run left, silently and with most of the script undone, and the next line."""
    ran, missed = coverage.ran(script.file), coverage.missed(script.file)
    if len(ran) >= len(missed) or not ran or any(map(_has_acted, runs)):
        return None
    code = script.code.split("\n")
    for line in reversed([line for line in ran if _LEAVES.search("".join(code[line - 1 : line]))]):
        scope = _scope_of(script, line)
        before, behind = (
            [n for n in numbers if n in scope and _scope_of(script, n) == scope] for numbers in (ran, missed)
        )
        behind = [n for n in behind if n > line]
        if line == before[-1] and len(behind) >= FEWEST_MISSED:
            return line, behind[0]
    return None


def idle_blocking_line(script: Script, runs: Sequence[HookRun], coverage: Coverage) -> int | None:
    """For a hook that never blocked: a line of its own script that would have, and did not run."""
    if any(run.completed.exit or run.answer.decision or run.answer.dropped for run in runs):
        return None
    code, ran = script.code.split("\n"), coverage.ran(script.file)
    for node in script.nodes("command", "expression_statement"):
        said, line = text(node), script.line(node)
        if (
            line in ran
            and _BLOCKING_JSON.search(said)
            and code[line - 1].lstrip().startswith(said.split("\n")[0])
        ):
            return None  # it blocked in a made-up world
    return next((n for n in coverage.missed(script.file) if _BLOCKS.search("".join(code[n - 1 : n]))), None)


def _has_acted(run: HookRun) -> bool:
    said = run.completed.stdout.strip()
    return bool(run.completed.exit or run.answer.deliveries or run.connections) or len(said) > len("{}")


def _scope_of(script: Script, line: int) -> range:
    """The lines of the innermost function's body, or of the whole script."""
    spans = (range(script.line(f) + 1, script.line_at(f.end_point[0]) + 1) for f in script.nodes(*_FUNCTIONS))
    return min((span for span in spans if line in span), key=len, default=range(1, len(script.lines) + 1))
