"""A plugin's own code files: the statements of each, or why they cannot be measured."""

import os
import re
import threading
from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePosixPath

from hookproof.coverage.bash import BashStatements
from hookproof.coverage.javascript import JavaScriptStatements
from hookproof.coverage.python import PythonStatements
from hookproof.coverage.statements import Statements
from hookproof.sandbox.files import Shipment
from hookproof.source.reach import LARGEST_SCRIPT, TEST_FILE, interpreter_of
from hookproof.source.shell import commands, language_of_interpreter
from hookproof.source.syntax import LanguageName, Script, text

_LANGUAGES: dict[str, LanguageName] = {
    **dict.fromkeys((".sh", ".bash"), "bash"),
    **dict.fromkeys((".js", ".cjs", ".mjs", ".jsx"), "javascript"),
    **dict.fromkeys((".ts", ".mts", ".cts"), "typescript"),
    ".py": "python",
}
_PACKAGE = re.compile(r"(^|/)(node_modules|site-packages)/")
_STOPS_TRACER = re.compile(r"trap .* (RETURN|DEBUG)|set -([a-z]*v|o verbose)", re.DOTALL)  # as in bash_env.sh
_LONGEST_MEAN_LINE = 300  # characters


class OwnFiles:
    def __init__(self, shipment: Shipment, scripts: Iterable[Script]) -> None:
        self.root, self._shipped = shipment.root, frozenset(shipment.files)
        self.scripts = {script.file: script for script in scripts if not script.inline}
        self._read: dict[str, Statements | str] = {}
        self._lock = threading.Lock()

    def __contains__(self, file: str) -> bool:
        return file in self._shipped and not _PACKAGE.search(file)

    def is_program(self, file: str) -> bool:
        """It need not be shipped, as what a build has left in `target` is not."""
        path = self.root / file
        is_installed = _PACKAGE.search(file) or os.path.exists(path.parent.parent / "pyvenv.cfg")
        return os.path.isfile(path) and not is_installed

    @staticmethod
    def is_test(file: str) -> bool:
        return bool(TEST_FILE.search(file))

    def statements(self, file: str) -> Statements | str:
        with self._lock:
            if file not in self._read:
                self._read[file] = self._statements(file)
            return self._read[file]

    def _statements(self, file: str) -> Statements | str:
        try:
            script = self._script(file)
        except OSError:
            return "it cannot be read"
        if "\0" in script.text:
            return "it is a compiled program"
        if len(script.text) > LARGEST_SCRIPT:
            return "it is too large"
        if script.language == "other":
            return "there is no tracer for its language"
        if script.language == "python":
            return PythonStatements(script)
        if script.language == "bash":
            if any(_STOPS_TRACER.match(text(command.node)) for command in commands(script)):
                return "it uses `set -v` or a DEBUG or RETURN trap, which the tracer would disturb"
            return BashStatements(script)
        if len(script.text) > _LONGEST_MEAN_LINE * (len(script.lines) + 2):
            return "it is minified"
        return JavaScriptStatements(script)

    def _script(self, file: str) -> Script:
        by_suffix = _LANGUAGES.get(PurePosixPath(file).suffix)
        if script := self.scripts.get(file):
            return replace(script, language="typescript") if by_suffix == "typescript" else script
        with (self.root / file).open("rb") as opened:
            source = opened.read(4 * LARGEST_SCRIPT + 1).decode(errors="replace")
        language = by_suffix or language_of_interpreter(interpreter_of(source) or "") or "other"
        return Script(file, language, source)
