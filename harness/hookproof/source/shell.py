"""The simple commands of a shell script, as words."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePosixPath

from tree_sitter import Node

from hookproof.source.syntax import LanguageName, Script, field, text

SHELLS = ("sh", "dash", "bash", "zsh", "ksh")
_BUILTINS = """
    . : [ [[ alias bg break builtin caller cd command compgen continue coproc declare dirs disown echo enable
    eval exec exit export false fg function getopts hash jobs kill let local mapfile popd printf pushd pwd
    read readarray readonly return select set shift shopt source test time times trap true type typeset
    ulimit umask unalias unset wait
    case do done elif else esac fi for if in then until while { }
"""
BUILTINS = frozenset(_BUILTINS.split())
EXPANSIONS = ("simple_expansion", "expansion")
_MOST_WRAPPERS = 16
_WRAPPERS = (
    "command",
    "env",
    "exec",
    "nice",
    "nohup",
    "setsid",
    "stdbuf",
    "time",
    "timeout",
    "gtimeout",
    "xargs",
)
_INLINE_FLAG = {"bash": r"-[a-z]*c", "python": r"-[A-Za-z]*c", "javascript": r"-e|-p|-pe|--eval|--print"}
_FLAGS_WITH_VALUE = (
    "-o",
    "-W",
    "-X",
    "-r",
    "--require",
    "--import",
    "--loader",
    "--with",
    "--python",
    "--project",
)


@dataclass(frozen=True)
class Word:
    """Quotes are gone, and an expansion reads `${NAME}` however it was written."""

    text: str
    node: Node


@dataclass(frozen=True)
class SimpleCommand:
    words: tuple[Word, ...]
    node: Node

    @property
    def program(self) -> str:
        return self.words[0].text

    @property
    def name(self) -> str:
        return PurePosixPath(self.program).name

    @property
    def language(self) -> LanguageName | None:
        return "bash" if self.name in (".", "source") else language_of_interpreter(self.name)

    @property
    def inline_code(self) -> Word | None:
        flag = _INLINE_FLAG.get(self.language or "")
        for before, word in zip(self.words[1:], self.words[2:], strict=False):
            if flag and re.fullmatch(flag, before.text):
                return word
            if not before.text.startswith("-"):
                break
        return None

    @property
    def script(self) -> Word | None:
        """The file that an interpreter is asked to run."""
        if not self.language or self.inline_code:
            return None
        runner = self.name in ("uv", "bun", "deno")
        if self.name in ("uv", "deno") and "run" not in [word.text for word in self.words[1:3]]:
            return None
        for before, word in zip(self.words, self.words[1:], strict=False):
            if word.text in ("-", "-m", "-s"):
                return None
            is_option = word.text.startswith("-") or re.fullmatch(r"-[a-z]*o", before.text)
            if not is_option and before.text not in _FLAGS_WITH_VALUE and (not runner or "." in word.text):
                return word
        return None


def language_of_interpreter(name: str) -> LanguageName | None:
    if name in SHELLS:
        return "bash"
    if name == "uv" or re.fullmatch(r"python[\d.]*", name):
        return "python"
    if name in ("node", "nodejs", "bun", "deno", "tsx", "ts-node"):
        return "javascript"
    return "other" if name in ("ruby", "perl", "php") else None


def _unknown_value(expansion: Node) -> str:
    name = expansion.named_children[0] if expansion.type in EXPANSIONS and expansion.named_children else None
    return f"${{{text(name)}}}" if name and name.type.endswith("variable_name") else "$(...)"


def flatten(node: Node, value_of: Callable[[Node], str | None] = lambda _: None) -> str:
    """A word without its quotes. `value_of` gives the expansions whose values are known."""
    raw = text(node)
    match node.type:
        case "raw_string":
            return raw[1:-1]
        case "ansi_c_string":
            return raw[2:-1]
        case "simple_expansion" | "expansion" | "command_substitution":
            return value_of(node) or _unknown_value(node)
        case "arithmetic_expansion" | "process_substitution":
            return "$(...)"
        case "word":
            return re.sub(r"\\(.)", r"\1", raw)
        case "concatenation" | "command_name":
            return "".join(flatten(child, value_of) for child in node.children)
        case "string":
            return _flatten_quoted(node, value_of)
    return raw


def _flatten_quoted(node: Node, value_of: Callable[[Node], str | None]) -> str:
    data, position, parts = node.text or b"", 1, []
    expansions = [child for child in node.named_children if child.type != "string_content"]
    for child in (*expansions, None):
        end = child.start_byte - node.start_byte if child else len(data) - 1
        parts.append(re.sub(r'\\([\\"$`])', r"\1", data[position:end].decode(errors="replace")))
        if child:
            # The grammar counts blanks before an expansion as its own.
            parts += (text(child)[: -len(text(child).lstrip())], flatten(child, value_of))
            position = child.end_byte - node.start_byte
    return "".join(parts)


@lru_cache(maxsize=256)
def commands(script: Script) -> tuple[SimpleCommand, ...]:
    """Every simple command. `timeout 5 jq .` gives both `timeout` and `jq`."""
    return tuple(_commands(script))


def _commands(script: Script) -> Iterator[SimpleCommand]:
    for node in script.nodes("command") if script.language == "bash" else ():
        name = node.child_by_field_name("name")
        parts = [name, *node.children_by_field_name("argument")] if name else []
        words = tuple(Word(flatten(part), part) for part in parts)
        for _ in range(_MOST_WRAPPERS):
            if not words:
                break
            yield SimpleCommand(words, node)
            words = _wrapped(words)


def _wrapped(words: tuple[Word, ...]) -> tuple[Word, ...]:
    wrapper = PurePosixPath(words[0].text).name
    if wrapper not in _WRAPPERS or (wrapper == "command" and any(w.text in ("-v", "-V") for w in words[1:3])):
        return ()
    start = 2 if wrapper.endswith("timeout") else 1
    for index in range(start, len(words)):
        is_setting = re.fullmatch(r"-.*|\w+=.*|[\d.]+[smh]?|\{\}", words[index].text, re.DOTALL)
        if not is_setting and words[index - 1].text not in ("-u", "-s", "-I", "-a", "-d", "-C"):
            return words[index:]
    return ()


def functions(script: Script) -> set[str]:
    return {field(node, "name") for node in script.nodes("function_definition")}


def stops_on_unset(script: Script, scripts: Sequence[Script]) -> bool:
    """Whether `set -u` holds throughout: by its own word, or by that of one of `scripts` that sources it."""
    sources_it = re.compile(rf"(?m)^\s*(\.|source) .*{re.escape(PurePosixPath(script.file).name)}")
    code = "\n".join(s.code for s in scripts if s is script or sources_it.search(s.code))
    is_set = re.search(r"(?m)^\s*set +(-\w+ +)*(-[a-zA-Z]*u|.*-o nounset)", code)
    return bool(is_set) and not re.search(r"\bset +\+([a-z]*u|o nounset)", code)


def is_given_to_a_shell(script: Script, scripts: Sequence[Script], by: Sequence[str] = ()) -> bool:
    """Whether one of `scripts` sources it or hands it to an interpreter; with `by`, to one of those."""
    calls = (c for each in scripts for c in commands(each) if c.name in by or not by)
    return any(c.script and c.script.text.endswith(PurePosixPath(script.file).name) for c in calls)


def command_script(command: str) -> Script:
    """A command line that has no place in a file."""
    return Script("", "bash", command, inline=True, under_sh=True)
