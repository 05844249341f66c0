"""Follow a hook's command to all the plugin code that it can run."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import PurePosixPath

from hookproof.sandbox.files import Shipment
from hookproof.source.shell import SHELLS, SimpleCommand, commands, flatten, language_of_interpreter
from hookproof.source.syntax import LanguageName, Script, string_value, text, walk

LARGEST_SCRIPT = 500_000
MOST_SCRIPTS = 200
TEST_FILE = re.compile(r"(^|/)(tests?/|__tests__/|conftest\.py$|test_[^/]*\.py$)|(_test|\.test|\.spec)\.\w+$")
_DATA_FILE = re.compile(r"[\w-]+\.(?:json|txt|ya?ml|toml|conf|list)\b")
_NOT_DATA = ("hooks.json", "plugin.json", "package.json", "package-lock.json", "settings.json")
_BY_SUFFIX: dict[str, LanguageName] = {
    **dict.fromkeys((".sh", ".bash", ".zsh"), "bash"),
    **dict.fromkeys((".js", ".cjs", ".mjs", ".ts", ".mts"), "javascript"),
    **dict.fromkeys((".jq", ".rb", ".pl"), "other"),
    ".py": "python",
}
_PATTERN_FLAGS = ("-name", "-iname", "-path", "-ipath", "--include", "--exclude")  # as of find and grep
_MODULE_ENDINGS = {
    "python": (".py", "/__init__.py"),
    "javascript": (".js", ".cjs", ".mjs", ".ts", "/index.js"),
}


def interpreter_of(source: str) -> str | None:
    """The program that a `#!` line names."""
    if not source.startswith("#!"):
        return None
    words = [word for word in source[2:].partition("\n")[0].split() if not word.startswith("-")]
    names = [PurePosixPath(word).name for word in words if "=" not in word]
    return next((name for name in names if name != "env"), None)


class Code:
    """The code among a plugin's shipped files."""

    def __init__(self, shipment: Shipment, *, starts_under_sh: bool = True) -> None:
        """The shell that starts a file with no `#!` line runs it too."""
        self._root, self._starts_under_sh = shipment.root, starts_under_sh
        self._by_name: dict[str, list[str]] = defaultdict(list)
        self._loaded: dict[tuple[str, str | None], Script | None] = {}
        self.too_large: set[str] = set()  # scripts that were named, and not read
        for file in shipment.files:
            if "node_modules/" not in file:
                self._by_name[os.path.basename(file)].append(file)

    def reachable_from(self, command: Script) -> list[Script]:
        """`command`, the scripts that it names, those that they name, and the code inlined in any of them."""
        scripts, files = [command], set()
        for script in scripts:
            if script not in scripts[:2] and TEST_FILE.search(script.file):
                continue  # a test that a hook runs names the project's code, and not the plugin's
            scripts += _inlined(script)
            for mention, runner in _mentions(script):
                file = self._resolve(mention, script.file)
                if (
                    file
                    and file not in files
                    and len(scripts) < MOST_SCRIPTS
                    and (found := self._load(file, runner))
                ):
                    files.add(file)
                    scripts.append(found)
        return scripts

    def data_named_by(self, scripts: Sequence[Script]) -> Iterator[tuple[str, str]]:
        """The name and text of each small data file that the scripts name, such as a list of patterns."""
        for script in scripts:
            for mention in dict.fromkeys(_DATA_FILE.findall(script.code)):
                file = self._resolve(mention, script.file)
                if file and os.path.basename(file) not in _NOT_DATA and (path := self._root / file).is_file():
                    with path.open(errors="replace", encoding="utf-8") as opened:
                        yield file, opened.read(LARGEST_SCRIPT // 10)

    def _resolve(self, mention: str, beside: str) -> str | None:
        mention = mention.removeprefix(f"{self._root}/").removeprefix("~/")
        tail = re.sub(r"^(\.{0,2}/)+", "", re.split(r"\$\{\w+\}|\$\(\.\.\.\)|\{[^}]*\}", mention)[-1])
        candidates = [
            f for f in self._by_name.get(os.path.basename(tail), ()) if f"/{f}".endswith(f"/{tail}")
        ]
        return max(
            candidates,
            key=lambda file: (
                file == tail and "/" in tail,
                len(os.path.commonpath([file, beside])),
                -len(file),
            ),
            default=None,
        )

    def _load(self, file: str, runner: str | None) -> Script | None:
        """`runner` is the interpreter that gets the file: "" if it runs directly, None if only named."""
        if (file, runner) not in self._loaded:
            self._loaded[file, runner] = self._read(file, runner)
        return self._loaded[file, runner]

    def _read(self, file: str, runner: str | None) -> Script | None:
        path = self._root / file
        if not path.is_file():
            return None
        if path.stat().st_size > LARGEST_SCRIPT:
            self.too_large.update([file] if runner or path.suffix in _BY_SUFFIX else [])
            return None
        source = path.read_bytes().decode(errors="replace")
        interpreter = runner or interpreter_of(source.removeprefix("\ufeff"))
        language = language_of_interpreter(interpreter or "") or _BY_SUFFIX.get(path.suffix)
        if "\0" in source or not (language or interpreter or runner == ""):
            return None
        under_sh = interpreter in ("sh", "dash") or (
            runner == "" and not interpreter and self._starts_under_sh
        )
        return Script(file, language or ("other" if interpreter else "bash"), source, under_sh=under_sh)


def _mentions(script: Script) -> Iterator[tuple[str, str | None]]:
    if script.language == "bash":
        for command in commands(script):
            if command.script:
                sourced = command.name in (".", "source")
                yield command.script.text, ("sh" if script.under_sh else "bash") if sourced else command.name
            if "/" in command.program:
                yield command.program, ""
        for command in commands(script):
            if command.name not in ("echo", "printf"):
                named = (
                    word.text for before, word in pairwise(command.words) if before.text not in _PATTERN_FLAGS
                )
                yield from ((word, None) for word in filter(_looks_like_a_path, named))
            if command.language == "python":
                yield from ((word.text.replace(".", "/") + ".py", None) for word in command.words[2:])
        for assignment in script.nodes("variable_assignment"):
            if (value := assignment.child_by_field_name("value")) and _looks_like_a_path(flatten(value)):
                yield flatten(value), None
        return
    strings = [string_value(node) for node in script.nodes("string", "template_string")]
    yield from ((string, None) for string in strings if "." in string and " " not in string)
    relative = [string for string in strings if string.startswith(".") and script.language == "javascript"]
    for module in (*relative, *_python_imports(script)):
        yield from ((module + ending, None) for ending in _MODULE_ENDINGS.get(script.language, ()))


def _looks_like_a_path(word: str) -> bool:
    return "/" in word or "." in word


def _python_imports(script: Script) -> Iterator[str]:
    for statement in (
        script.nodes("import_statement", "import_from_statement") if script.language == "python" else ()
    ):
        for node in walk(statement):
            if node.type == "dotted_name":
                parts = text(node).split(".")
                # A package's own name may be the plugin's folder, which is not a part of its files' paths.
                yield from ("/".join(parts[start:]) for start in range(min(2, len(parts))))


def _inlined(script: Script) -> Iterator[Script]:
    for command in commands(script):
        if command.language and command.language != "other" and (found := _inline_code(command)):
            source, row = found
            yield Script(
                script.file,
                command.language,
                source,
                script.line_at(row),
                inline=True,
                one_line=script.one_line,
                from_stdin=not command.inline_code,
                under_sh=command.name in SHELLS[:2],
            )


def _inline_code(command: SimpleCommand) -> tuple[str, int] | None:
    if word := command.inline_code:
        return word.text, word.node.start_point[0]
    statement = command.node.parent
    if statement and statement.type == "redirected_statement" and not command.script:
        body = next((node for node in walk(statement) if node.type == "heredoc_body"), None)
        if body:
            return text(body), body.start_point[0]
    return None
