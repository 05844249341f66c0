"""Plugins of hookproof's own, in a home that the daemon can only read.

What is meant to run for long holds a lock on a file. So a contract sees that it runs, and that all of its
processes have ended, under any isolation.
"""

import fcntl
import json
import os
import shutil
import sys
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from tempfile import mkdtemp

from cortex_ref.sdk.errors import MissingProgram
from cortex_ref.sdk.home import SdkHome
from cortex_ref.sdk.scaffold import new_process_plugin
from hookproof import Blocked

SKILL = "---\ndescription: Review a change.\n---\nReview ${ARGS} line by line.\n"
_SAMPLES = Path(str(files("hookproof_fixtures"))) / "cortex/daemon"
_HEAD = """name = "{}"
version = "1.0.0"
description = "A sample"
cortex_version = "1.5.0"
capabilities.provides = {}
"""
_TOOL = """[[native.tools]]
name = "{}"
description = "A sample tool."
command = "lib/tool.py"
args = {}
input_schema = {{ type = "object" }}
"""
_NATIVE = '[native]\nisolation = "trusted_in_process"\nabi_version = 1\nlibrary = "lib/sample.so"\n'


class SamplePlugins:
    def __init__(self, folder: Path) -> None:
        self.folder, self.home = folder, SdkHome.at(folder / "my home", {})
        self.lock, self._release = folder / "lock", folder / "release"
        self.lock.touch()

    def scaffold(self, name: str) -> None:
        self.home.install(new_process_plugin(name, Path(mkdtemp(dir=self.folder))))

    def install(self, name: str, answers: Mapping[str, object], more: Mapping[str, str] = {}) -> None:
        """A process tool for each answer. With `{"wait": true}`, a call holds the lock until `release`."""
        script = f"#!{os.path.realpath(sys.executable)} -IS\n{(_SAMPLES / 'tool.py').read_text()}"
        self._install({"manifest.toml": self.manifest(name, answers), "lib/tool.py": script, **more})

    def manifest(self, name: str, answers: Mapping[str, object]) -> str:
        places = [str(self.lock), str(self._release)]
        tools = (_TOOL.format(tool, json.dumps([json.dumps(it), *places])) for tool, it in answers.items())
        provides = ["tools"] * bool(answers) + ["skills", "prompts"]
        return _HEAD.format(name, json.dumps(provides)) + "".join(tools)

    def install_library(self, name: str, answer: str) -> None:
        """Its tool `say` prints and then answers, `crash` aborts, and `hang` holds the lock for good."""
        defined = f"#define ANSWER {json.dumps(answer)}\n#define LOCK {json.dumps(str(self.lock))}\n"
        source = defined + (_SAMPLES / "library.c").read_text()
        try:
            self._install({"manifest.toml": _HEAD.format(name, ["tools"]) + _NATIVE, "src/library.c": source})
        except MissingProgram:
            raise Blocked("The sample library needs `cc`.", "install gcc or clang") from None

    def manifest_file(self, name: str) -> Path:
        return self.home.folder(name) / "manifest.toml"

    def release(self) -> None:
        self._release.touch()

    def is_unlocked(self) -> bool:
        with self.lock.open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
            fcntl.flock(file, fcntl.LOCK_UN)  # a fork in another thread may share the descriptor
        return True

    def _install(self, texts: Mapping[str, str]) -> None:
        source = Path(mkdtemp(dir=self.folder))
        for name, text in texts.items():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            (source / name).write_text(text, encoding="utf-8")
            (source / name).chmod(0o755 if text.startswith("#!") else 0o644)
        self.home.install(source)
        shutil.rmtree(source)
