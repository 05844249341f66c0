"""The event gets as far as the code that needs it, and is compared with values that it can have."""

import re
from collections.abc import Iterator
from contextlib import suppress

from hookproof import Finding, NotExercised
from hookproof.common.words import closest
from hookproof.hosts.command_hooks.locations import Place, entry_script
from hookproof.hosts.command_hooks.supplied import ARGUMENT, SameAs
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof.source import jq
from hookproof.source.shell import SimpleCommand, commands
from hookproof.source.syntax import Script, ancestors, text
from hookproof.source.variables import first_argument_read
from hookproof_contracts.command_hooks.evidence import HookEvidence, first_at_each_place
from hookproof_contracts.command_hooks.gathering.dependence import Effect
from hookproof_contracts.command_hooks.gathering.trials import Question
from hookproof_contracts.command_hooks.shared import contract, recorded

_SOURCE = recorded("How an event is passed to a hook", "wrong-input")
_READS_STDIN = re.compile(r"sys\.stdin|process\.stdin|readFileSync\(0")
_TOOL_NAME = r"""(?i:\btool(?:_?name)?\b)["'\])}]*"""
_COMPARED_WITH = (
    rf"""{_TOOL_NAME}\s*(?:[=!]=?=?)\s*["']?(\w+)["']?\s*(?=\]|:|\)|&&|\|\||and |or |;)""",
    rf"""{_TOOL_NAME}\s+(?:not )?in\s*[(\[{{]([^)\]}}]+)""",
    rf"""\bcase\s+\W{{1,3}}{_TOOL_NAME}\s+in\s+([\w|"' ]+)\)""",
)
_PARSES_JSON = re.compile(r"JSON\.parse|json\.loads|\bjq\b")
_HAS_A_DEFAULT = re.compile(
    r"""\$\{1:?-[^}]|else\s+(?!["']{2}|None)|(\|\||\?\?)\s*["']\w|[=!]=+\s*["']?-|case\b"""
)
_FOLDS_CASE = re.compile(r"(?i)lower|downcase|casefold|nocasematch|,,\}")
_KEEPS_QUOTES = re.compile(r"""(\w+)="?\$\([^()\n]*\bjq (?:-c )?["']?\.[\w.]+["']?\s*(?:<<<[^|)]*)?\)""")


def _try_arguments(evidence: HookEvidence) -> None:
    evidence.play()
    with suppress(NotExercised):
        evidence.trials.ask(question for question, _, _ in _unpassed_arguments(evidence))


@contract(
    "input.not-received",
    "A hook takes its event from standard input, once, and not from an argument that nobody passes.",
    source=_SOURCE,
    prepare=_try_arguments,
)
def not_received(evidence: HookEvidence) -> Iterator[Finding]:
    first_runs = {run.handler: run for run in reversed(evidence.runs())}.values()
    findings = [found for run in first_runs for found in _drained(evidence, run)]
    for question, place, code in _unpassed_arguments(evidence):
        # Given the event as that argument, a hook does more only if it was waiting for it.
        depends = evidence.trials.effect(question) >= Effect.SHOWS
        if depends or _PARSES_JSON.search(code):
            message = "The hook reads an argument that the command does not pass, and never the event."
            fix = "read the JSON on standard input"
            findings.append(
                evidence.finding(question.runs[0], message, place, fix, None if depends else "warn")
            )
    return first_at_each_place(findings)


def _unpassed_arguments(evidence: HookEvidence) -> Iterator[tuple[Question, Place, str]]:
    """Of handlers that never read their input: the trial, and the place and code that take an argument."""
    runs = evidence.runs()
    listening = {run.handler for run in runs if run.completed.read_stdin}
    for handler in dict.fromkeys(run.handler for run in runs if run.handler not in listening):
        script = entry_script(evidence.host, handler)
        name = script.file.rpartition("/")[2]
        gets_none = script is handler.script or any(
            name in c.words[-1].text for c in commands(handler.script)
        )
        if gets_none and (line := first_argument_read(script)):
            code = script.text.split("\n")[0 if script.one_line else line - script.first_line]
            if not _HAS_A_DEFAULT.search(code):
                own = [run for run in runs if run.handler is handler]
                yield Question(own, [SameAs(())], variable=ARGUMENT), (script.file, line), code


def _drained(evidence: HookEvidence, run: HookRun) -> Iterator[Finding]:
    empty = [jq.parse_call(c.argv[1:]).filter for c in run.notes.calls if c.argv[0] == "jq" and c.stdin == ""]
    empty = [] if "jq --help" in run.completed.stderr else empty  # it refused its options, and read nothing
    for script in evidence.host.scripts[run.handler]:
        if script.from_stdin and (found := _READS_STDIN.search(script.code)):
            message = "This code comes in on standard input, so the event cannot, and the read finds nothing."
            place = script.file, script.line_of_offset(found.start())
            yield evidence.finding(run, message, place, "move the code to a file, or pass it with -c")
        for command in commands(script) if run.completed.read_stdin else ():
            if (
                command.name == "jq"
                and any(w.text in empty for w in command.words)
                and not jq.parse_call([word.text for word in command.words[1:]]).has_files
                and _inherits_stdin(command)
            ):
                message = "Standard input was used up by an earlier read, so this jq gets nothing."
                fix = "read it once, with input=$(cat), and feed each jq from that"
                yield evidence.finding(run, message, (script.file, script.line(command.node)), fix)


def _inherits_stdin(command: SimpleCommand) -> bool:
    for outer in (command.node, *ancestors(command.node)):
        is_piped_into = outer.type == "pipeline" and outer.start_byte < command.node.start_byte
        is_redirected = outer.type in ("command", "redirected_statement") and re.search(
            r"<(?!=)", text(outer)
        )
        if is_piped_into or is_redirected or outer.type == "function_definition":
            return False
    return True


@contract("input.unknown-value", "A field is compared only with values that it can have.", source=_SOURCE)
def unknown_value(evidence: HookEvidence) -> Iterator[Finding]:
    evidence.handlers("command")
    return first_at_each_place(
        found for script in evidence.host.all_scripts for found in _never_equal(evidence, script)
    )


def _sent_in_its_place(evidence: HookEvidence, script: Script, name: str) -> str | None:
    """The host's own name for the tool that others call so, if that tool reaches the script."""
    facts = evidence.facts
    if not (tool := facts.tool_for(name) or facts.tool_aliases.get(name)):
        return None
    hearing = (
        h for h, scripts in evidence.host.scripts.items() if script in scripts and h.facts.about_a_tool
    )
    sent = [h.facts.tool_spelling.get(tool, tool) for h in hearing if h.matches(tool)]
    is_equal = name in sent or (_FOLDS_CASE.search(script.code) and name.lower() in map(str.lower, sent))
    return sent[0] if sent and not is_equal else None


def _never_equal(evidence: HookEvidence, script: Script) -> Iterator[Finding]:
    facts = evidence.facts
    for found in (found for pattern in _COMPARED_WITH for found in re.finditer(pattern, script.code)):
        for name in re.findall(r"\w+", found[1]) if "tool_name" in script.code else ():
            meant = _sent_in_its_place(evidence, script, name)
            if (
                not meant
                and name not in (*facts.tool_aliases, *facts.tools)
                and not _FOLDS_CASE.search(script.code)
            ):
                meant = closest(name, facts.tools, 1)
            is_text = script.language == "bash" or re.search(rf"""["']{name}["']""", found[0])
            if meant and is_text and not re.search(rf"\b{meant}\b", script.code):
                message = f"{facts.title} sends the tool name `{meant}`, which never equals `{name}`."
                yield Finding(
                    message, script.file, script.line_of_offset(found.end()), f"compare with `{meant}`"
                )
    for found in _KEEPS_QUOTES.finditer(script.code) if script.language == "bash" else ():
        compared = rf"""\$\{{?{found[1]}\}}?"?\s+[=!]=?\s+["']?(?!true|false|null)[A-Za-z]\w*["']?\s"""
        if re.search(compared, script.code):
            message = (
                f"Without -r, jq keeps the quotes of a string, so `{found[1]}` never equals a plain word."
            )
            yield Finding(message, script.file, script.line_of_offset(found.start()), "use jq -r")
