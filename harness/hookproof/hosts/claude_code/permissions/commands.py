"""A Bash call, as rules see it. One part is enough to deny it or to ask, and to allow it takes every part."""

import os
import re
from collections.abc import Iterator, Sequence

from hookproof.hosts.command_hooks.matching import wildcard_matches
from hookproof.source.shell import SimpleCommand, command_script, commands, flatten
from hookproof.source.syntax import Script, text

_MORE_WRAPPERS = ("sudo", "watch")
# What an `allow` rule looks past.
_HARMLESS_START = re.compile(r"((NODE_ENV=\S+|timeout \S+|nice( -n \S+)?|nohup|time|command|xargs) (?!-))*")
_ONLY_READ = ("cd", "ls", "pwd", "echo", "true", "cat", "head", "tail", "grep", "wc", "sort")
_NEVER_ALLOWED = (
    *("ERROR", "command_substitution", "process_substitution", "simple_expansion", "expansion"),
    *("subshell", "if_statement"),
)
_READ_FILES = """
    base64 cat cmp column cp cut diff file find head hexdump ls md5sum mv nl od paste sha256sum sort stat
    strings tac tail uniq wc awk egrep grep jq rg sed
""".split()  # noqa: SIM905
_CHANGE_FILES = ("cp", "mkdir", "mv", "rm", "rmdir", "sed", "tee", "touch")
_TAKE_A_PATTERN = ("awk", "egrep", "grep", "jq", "rg", "sed")


def matches(pattern: str, command: str) -> bool:
    if pattern.endswith(":*"):
        return f"{command} ".startswith(f"{pattern[:-2]} ")
    is_bare = pattern.count("*") == 1 and pattern == f"{command} *"
    return is_bare or wildcard_matches(pattern, command)


def spellings(command: str) -> Iterator[str]:
    """Each text that a `deny` or `ask` rule is tried on."""
    yield command.strip()
    for simple in commands(command_script(command)):
        yield text(simple.node)
        words = [word.text for word in simple.words]
        wrapped = [words[n:] for n in range(1, min(len(words), 4)) if simple.name in _MORE_WRAPPERS]
        for program, *arguments in (words, *wrapped):
            yield from (" ".join([name, *arguments]) for name in (program, os.path.basename(program)))


def parts_to_allow(command: str) -> list[tuple[str, bool]] | None:
    """Each simple command, and whether it needs a rule. None where no pattern spares the prompt."""
    script = command_script(command)
    writes = any(under == "Edit" for under, _ in _redirects(script))
    if writes or command.rstrip().endswith("&") or any(map(script.nodes, _NEVER_ALLOWED)):
        return None
    written = (" ".join(map(text, node.children)) for node in script.nodes("command"))
    bare = (_HARMLESS_START.sub("", part, count=1) for part in written)
    return [(part, part.partition(" ")[0] not in _ONLY_READ) for part in bare]


def files_of(command: str, cwd: str, home: str) -> Iterator[tuple[str, str]]:
    """The paths that the host sees it use, each after `Read` or `Edit`."""

    def whole(name: str) -> str:
        return os.path.normpath(os.path.join(cwd, home + name[1:] if name.startswith("~/") else name))

    script = command_script(command)
    yield from ((under, whole(name)) for under, name in _redirects(script))
    for simple in commands(script):
        names = _operands(simple)
        if simple.name == "cd" and names:
            cwd = whole(names[0])
        if simple.name in _READ_FILES or (simple.name == "git" and names[:1] == ["diff"]):
            sources = names[:-1] if simple.name in ("cp", "mv") else names[simple.name == "git" :]
            yield from (("Read", whole(name)) for name in sources)
        if simple.name in _CHANGE_FILES:
            yield from (("Edit", whole(name)) for name in names)


def _operands(simple: SimpleCommand) -> Sequence[str]:
    names = [word.text for word in simple.words[1:] if not word.text.startswith("-")]
    return names[simple.name in _TAKE_A_PATTERN :]


def _redirects(script: Script) -> Iterator[tuple[str, str]]:
    for node in script.nodes("file_redirect"):
        target = node.child_by_field_name("destination")
        if target and target.type != "number" and (name := flatten(target)) != "/dev/null":
            yield "Read" if any(child.type == "<" for child in node.children) else "Edit", name
