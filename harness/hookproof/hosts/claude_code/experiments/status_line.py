"""What a `statusLine` command is sent in an interactive session, and what the terminal shows of it."""

import json
import os
import pty
import re
import termios
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from hookproof.hosts.claude_code.discover import SETTINGS
from hookproof.hosts.claude_code.experiments.payloads import normalised
from hookproof.hosts.claude_code.experiments.probe_plugin import ProbePlugin, pinned
from hookproof.hosts.claude_code.facts import FACTS
from hookproof.hosts.claude_code.real.driver import Driver
from hookproof.hosts.claude_code.real.host import RealHost
from hookproof.hosts.claude_code.status_line import STATUS_LINE
from hookproof.hosts.command_hooks.experiments.rows import Row
from hookproof.hosts.command_hooks.scenario import HookScenario
from hookproof.model.errors import Blocked
from hookproof.sandbox.notes import read_note

_PATIENCE = 60.0  # seconds for what must come
_DRAWING = 3.0  # seconds after which a text counts as not shown
_INPUTS = "inputs.jsonl"


class _Terminal:
    def __init__(self, driver: Driver, keyboard: int) -> None:
        self.driver, self._keyboard, self._drawn = driver, keyboard, b""

    def shows(self, text: str) -> bool:
        with suppress(OSError):  # nothing more has been drawn
            while more := os.read(self._keyboard, 65536):
                self._drawn += more
        return text.encode() in self._drawn

    def inputs(self) -> list[Row]:
        self.shows("")  # the host stalls if nobody reads
        text = read_note(self.driver.setting.places.home / _INPUTS) or ""
        return [json.loads(line) for line in text.split("\n")[:-1]]

    def submit(self, prompt: str) -> None:
        os.write(self._keyboard, prompt.encode())
        self.driver.wait(lambda: self.shows(prompt), at_most=_PATIENCE)
        os.write(self._keyboard, b"\r")


def observe(bench: ProbePlugin) -> dict[str, Any]:
    """By the file of each recording."""
    shown = [bench.lab.start("status line", partial(_shown, bench, row)) for row in pinned("status-line")]
    sent = bench.lab.start("status line", partial(_sent, bench))
    return {**sent.result(), "recordings/status-line.json": [future.result() for future in shown]}


def _sent(bench: ProbePlugin) -> dict[str, Any]:
    with _terminal(bench, ":") as terminal:
        terminal.submit("Greetings")
        terminal.driver.wait(lambda: "prompt_cache" in terminal.inputs()[-1], at_most=_PATIENCE)
        inputs, places = terminal.inputs(), terminal.driver.setting.places
    return {
        f"payloads/{name}.json": normalised(payload, places, FACTS.recording(name))
        for name, payload in ((f"{STATUS_LINE}.new-session", inputs[0]), (STATUS_LINE, inputs[-1]))
    }


def _shown(bench: ProbePlugin, row: Row) -> Row:
    marks = re.findall(r"MARK_[A-Z]+", row["command"])
    with _terminal(bench, row["command"]) as terminal:
        terminal.driver.wait(lambda: all(map(terminal.shows, marks)), at_most=_DRAWING)
        return {**row, "shown": list(filter(terminal.shows, marks))}


@contextmanager
def _terminal(bench: ProbePlugin, command: str) -> Iterator[_Terminal]:
    """Once the command has been started for the first time."""
    status_line = {"type": "command", "command": f"cat >>~/{_INPUTS}; {command}"}
    host = bench.settings({SETTINGS[0]: json.dumps({"statusLine": status_line})})
    assert isinstance(host, RealHost)
    with host.session(HookScenario("status line", [])) as session, open(os.devnull, "wb") as nowhere:
        driver, places = session.driver, session.driver.setting.places
        env = {**driver.env, "TERM": "xterm"}
        del env["CLAUDE_CODE_SHELL_PREFIX"]
        # What a user has answered once, at the first start.
        answers = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [env["ANTHROPIC_API_KEY"][-20:]]},
        }
        state = places.home / ".claude.json"
        state.write_text(json.dumps(json.loads(state.read_bytes()) | answers))
        keyboard, screen = pty.openpty()
        try:
            os.set_blocking(keyboard, False)
            termios.tcsetwinsize(screen, (40, 120))
            argv = [str(host.program), "--permission-mode=manual"]
            driver.box.spawn(argv, env, places.project, [screen, screen, screen, nowhere.fileno()])
            terminal = _Terminal(driver, keyboard)
            driver.wait(terminal.inputs, at_most=_PATIENCE)
            if not terminal.inputs():
                raise Blocked("The real Claude Code never started the status line.", "try it in a terminal")
            yield terminal
        finally:
            os.close(keyboard)
            os.close(screen)
