"""Answer `subprocess` from fake programs, through pytest-subprocess. Other programs really run."""

import os
import shlex
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from types import GenericAlias
from typing import Any
from unittest.mock import patch

from hookproof.scenarios.programs import Spawn
from hookproof.scenarios.written import Table


@contextmanager
def fake_programs(answers: Mapping[str, Sequence[Table]], *, inherit: bool = False) -> Iterator["Fakes"]:
    """With `inherit`, a call that does not capture the output runs the fake on PATH, which can print."""
    from pytest_subprocess.fake_process import FakeProcess

    real = subprocess.Popen
    with FakeProcess() as processes, _with_real_shells(real if inherit else None):
        yield Fakes(processes, answers)


def _with_real_shells(uncaptured: Any) -> AbstractContextManager[object]:
    """pytest-subprocess would take a whole pipeline for a call of its first word."""
    faking: Any = subprocess.Popen

    class Popen:
        __class_getitem__: Any = classmethod(GenericAlias)

        def __new__(cls, args: Any, *more: Any, shell: bool = False, **options: Any) -> Any:
            if shell:
                words = [args] if isinstance(args, str | bytes) else args
                args = [options.pop("executable", None) or "/bin/sh", "-c", *words]
            start = uncaptured if uncaptured and options.get("stdout") is None else faking
            return start(args, *more, **options)

    return patch("subprocess.Popen", Popen)


class Fakes:
    def __init__(self, processes: Any, answers: Mapping[str, Sequence[Table]]) -> None:
        self._processes = processes
        self._answers = answers
        self._fed: dict[int, str] = {}
        processes.allow_unregistered(True)
        processes.keep_last_process(True)
        for name, own in self._answers.items():
            refusal = {
                "args": [],
                "stdout": "",
                "stderr": f"the fake {name} has no answer for this\n",
                "exit": 1,
            }
            for answer in (*own, refusal):
                processes.register(
                    [processes.program(name), *answer["args"], processes.any(min=0)],
                    stdout=answer["stdout"],
                    stderr=answer["stderr"],
                    returncode=answer["exit"],
                    stdin_callable=self._feed,
                )

    def _feed(self, given: str | bytes) -> None:
        self._fed[len(self._processes.calls) - 1] = os.fsdecode(given)

    def spawns(self) -> Iterator[Spawn]:
        for number, command in enumerate(self._processes.calls):
            program, *words = shlex.split(command) if isinstance(command, str) else map(os.fsdecode, command)
            name = os.path.basename(program)
            starts = [answer["args"] for answer in self._answers[name]]
            is_answered = any(words[: len(start)] == start for start in starts)
            yield Spawn((name, *words), self._fed.get(number, ""), is_answered=is_answered)
