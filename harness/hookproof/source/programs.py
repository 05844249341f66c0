"""The programs that a hook calls, those that it probes for, and whether it can do without one."""

import re
from collections.abc import Callable, Iterator, Sequence

from tree_sitter import Node

from hookproof.source.shell import BUILTINS, SimpleCommand, commands, flatten, functions
from hookproof.source.syntax import Script, ancestors, contains, field, string_value, text, walk

PROGRAM_NAME = re.compile(r"[A-Za-z_][\w.+-]{0,60}")
_PROBES = ("command", "which", "type", "hash")
_PROBE_IN_CODE = re.compile(
    r"""(?:\bwhich\w*\(|["'`](?:which|command -v) \$?\{?|["']which["'],\s*\[?)\s*(["']?[\w.+-]+)"""
)
_TRIAL_ARGUMENTS = ("--version", "-V", "--help", "version")
_ONLY_REPORTS = re.compile(
    r"print|exit|exitCode|log|warn|error|write|debug|info|dump|stringify|\bstr$|String$|repr|traceback", re.I
)

Available = Callable[[str], bool]


def calls(scripts: Sequence[Script]) -> Iterator[tuple[Script, SimpleCommand]]:
    """Shell commands that look a program up on PATH."""
    defined = BUILTINS.union(*(functions(script) for script in scripts if script.language == "bash"))
    for script in scripts:
        for command in commands(script):
            if PROGRAM_NAME.fullmatch(command.program) and command.program not in defined:
                yield script, command


def probed(scripts: Sequence[Script]) -> set[str]:
    """Names that may be looked for before they are used, however indirectly."""
    names: set[str] = set()
    for script in scripts:
        if script.language != "bash":
            names.update(_probed_from_code(script))
            continue
        arguments = [
            w.text for c in commands(script) if c.name in _PROBES and _is_probe(c) for w in c.words[1:]
        ]
        names.update(arguments)
        if any("$" in argument for argument in arguments):
            names.update(_indirect_names(scripts))
    return names


def _probed_from_code(script: Script) -> Iterator[str]:
    for argument in _PROBE_IN_CODE.findall(script.code):
        if argument[0] in "\"'":
            yield argument.strip("\"' ,")
        elif PROGRAM_NAME.fullmatch(argument):
            yield argument
            # It may be a variable, which any one-word string could reach.
            yield from filter(PROGRAM_NAME.fullmatch, map(string_value, script.nodes("string")))


def _is_probe(command: SimpleCommand) -> bool:
    return command.name != "command" or any(word.text in ("-v", "-V") for word in command.words)


def _indirect_names(scripts: Sequence[Script]) -> Iterator[str]:
    """Words that could reach a probe through a variable: loop items, values, and arguments of functions."""
    helpers = set[str]().union(*map(functions, scripts))
    for script in scripts:
        for node in script.nodes("for_statement", "variable_assignment") if script.language == "bash" else ():
            for value in node.children_by_field_name("value"):
                if "$(" not in text(value) and "`" not in text(value):
                    yield from PROGRAM_NAME.findall(text(value))
        yield from (word.text for c in commands(script) if c.program in helpers for word in c.words[1:])


def shell_does_without(script: Script, command: SimpleCommand, available: Available) -> bool:
    """Whether the call only tries the program out, or has an alternative that this machine can run."""
    defined = functions(script)

    def works(node: Node) -> bool:
        names = (field(inner, "name") for inner in walk(node) if inner.type == "command")
        return any(
            name in defined or (name not in BUILTINS and name != "cat" and available(name)) for name in names
        )

    for outer in ancestors(command.node):
        operators = [child.type for child in outer.children]
        if outer.type == "list" and "||" in operators and not contains(outer.children[-1], command.node):
            if works(outer.children[-1]):
                return True
        elif outer.type in ("if_statement", "elif_clause"):
            then = next((child for child in outer.children if child.type == "then"), None)
            if then and command.node.end_byte <= then.start_byte:
                whole = outer if outer.type == "if_statement" else outer.parent or outer
                later = [c for c in whole.children if c.start_byte > then.start_byte]
                negated = any(node.type == "negated_command" for node in ancestors(command.node))
                branches = [c for c in later if negated or c.type in ("elif_clause", "else_clause")]
                return any(map(works, branches)) or _only_tries(command)
        elif outer.type == "variable_assignment":
            same = [n for n in script.nodes(outer.type) if field(n, "name") == field(outer, "name")]
            again = [n for n in same if 0 < n.start_byte - outer.start_byte < 400]
            if any(
                works(n) and f"${field(n, 'name')}" not in field(n, "value").replace("{", "") for n in again
            ):
                return True
        elif outer.type == "function_definition":
            break
    return _only_tries(command)


def is_one_candidate(scripts: Sequence[Script], name: str, available: Available) -> bool:
    """Whether `name` stands in a list of programs to try, of which this machine has another."""
    for script in scripts:
        for holder in script.nodes("for_statement", "array") if script.language == "bash" else ():
            items = holder.children_by_field_name("value") or holder.named_children
            names = [flatten(item).partition(" ")[0] for item in items]
            if name in names and any(map(available, names)):
                return True
    # The list may be a first choice among several, with the last resort elsewhere.
    return bool(re.fullmatch(r"python3\.\d+", name)) and any(
        "python3" in _indirect_names([s]) for s in scripts
    )


def _only_tries(command: SimpleCommand) -> bool:
    return len(command.words) == 2 and command.words[1].text in _TRIAL_ARGUMENTS


def _handlers_around(script: Script, line: int) -> list[Node]:
    """The `except` or `catch` clauses of the innermost `try` around `line`."""
    for statement in reversed(script.nodes("try_statement")):
        body = statement.child_by_field_name("body")
        if body and script.line(body) <= line <= script.line_at(body.end_point[0]):
            return [
                clause for clause in statement.children if clause.type in ("except_clause", "catch_clause")
            ]
    return []


def handles_failure(script: Script, line: int) -> bool:
    """Whether the Python or JavaScript at `line` is tried, with another way to go on if it fails."""
    return any(_goes_on(node) for clause in _handlers_around(script, line) for node in walk(clause))


def _goes_on(node: Node) -> bool:
    if node.type in ("import_statement", "import_from_statement", "continue_statement"):
        return True
    if node.type in ("assignment", "assignment_expression"):
        return field(node, "right") in ("None", "False", "null", "false")  # marks the feature as optional
    return node.type in ("call", "call_expression") and not _ONLY_REPORTS.search(field(node, "function"))


def catches_everything(script: Script, line: int) -> bool:
    """False where the error at `line` is caught by its name, which shows that the author expects it."""
    clauses = [text(clause).partition(":")[0] for clause in _handlers_around(script, line)]
    return not any(re.match(r"except\s+\(?\s*(?!(Base)?Exception\b)\w", clause) for clause in clauses)


def gives_up(script: Script, line: int) -> bool:
    """Whether a failure of the Python or JavaScript at `line` is caught only to exit."""
    return any(
        re.search(r"\b(exit|quit)\(|SystemExit", text(clause)) for clause in _handlers_around(script, line)
    )
