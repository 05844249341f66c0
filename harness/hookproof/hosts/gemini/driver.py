"""Drive the real Gemini CLI in its terminal interface. Headless, it takes one turn for each launch."""

import html
import json
import re
import shutil
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from hookproof.engine.host_programs import command_for
from hookproof.fakes import gemini_api
from hookproof.fakes.chat_api import ModelReply
from hookproof.fakes.http import Reply
from hookproof.hosts.command_hooks.real.driver import HostDriver
from hookproof.hosts.command_hooks.real.host import DrivenHost
from hookproof.hosts.command_hooks.real.journal import ModelCall
from hookproof.hosts.command_hooks.real.terminal import Terminal
from hookproof.hosts.gemini.host import SimulatedGemini
from hookproof.hosts.gemini.pinned import GEMINI
from hookproof.model.activity import Request
from hookproof.model.errors import CouldNotTest

_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "model": {"name": "gemini-2.5-pro", "disableLoopDetection": True, "skipNextSpeakerCheck": True},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "ui": {"showSpinner": False, "loadingPhrases": "off", "hideTips": True, "hideBanner": True},
    "hooksConfig": {"notifications": False},
    "tools": {"shell": {"enableInteractiveShell": False}},
}
_TITLE = re.compile(r"\x1b\]0;\S+ +(\w+)[^\x07]*\x07")  # of the window: Ready, Working or Action
_CODES = re.compile(r"\x1b\][^\x07\x1b]*(\x07|\x1b\\)|\x1b\[[\d;?>]*[a-zA-Z]|\r")
_COMMAND = re.compile(r"/cmdline\)\" *\n.*")  # it shows the command of each hook, which may hold the answer
_FAILED = re.compile(r"failed for event (\w+)")
_IN_A_SCRIPT = re.compile(r"""EXIT\n(.*)\n\)\n__code=""", re.DOTALL)
_QUIET = 0.12  # seconds without work or output, after which it waits for the user


class GeminiDriver(HostDriver):
    pinned = GEMINI
    agent_tools = ("invoke_agent",)
    always_witnessed = ("SessionStart",)
    launch: Terminal | None

    def install(self, plugins: Sequence[Path], witnesses: str) -> None:
        places, own = self.setting.places, self.setting.places.home / ".gemini"
        self._state = self._unread = ""
        self._has_worked = False
        settings = {**_SETTINGS, **json.loads(witnesses), "mcpServers": self.mcp_servers}
        self.write(own / "settings.json", json.dumps(settings))
        self.write(own / "trustedFolders.json", json.dumps({str(places.project): "TRUST_FOLDER"}))
        (own / "extensions").mkdir(exist_ok=True)
        for number, root in enumerate(plugins):  # `extensions install` only copies the folder there
            parked = shutil.move(root, self.setting.folder / str(number))
            name = re.sub(r"[^\w-]", "-", self.setting.plugin.name) if root == places.install else root.name
            shutil.rmtree(own / "extensions" / name, ignore_errors=True)
            shutil.move(parked, own / "extensions" / name)
            if root == places.install:
                self.setting = replace(
                    self.setting, places=replace(places, install=own / "extensions" / name)
                )
        self.env |= {"GEMINI_API_KEY": "none", "GOOGLE_GEMINI_BASE_URL": self.model_url}
        self.env |= {"GEMINI_CLI_NO_RELAUNCH": "1", "TERM": "xterm-256color"}

    def open(self, source: str) -> None:
        if source == "clear":
            self._enter("/clear")
        else:
            options = [
                "--screen-reader",
                *["--yolo"] * self.is_preapproved,
                *["--resume=latest"] * (source == "resume"),
            ]
            argv, self._state = [*command_for(self.setting.program), *options], ""
            self.launch = Terminal(
                self.box, self.loop, argv, self.env, self.setting.places.project, self._take
            )
        self._rest(lambda: self._state and any(s.facts.name == "SessionStart" for s in self.action.sightings))

    def send(self, prompt: str) -> None:
        if not prompt.strip() or prompt.lstrip().startswith(("/", "!", "?")) or "\x1b" in prompt:
            raise CouldNotTest("The real Gemini CLI does not take that text for a prompt.")
        self._has_worked = False
        self._enter(prompt)
        while self._rest(lambda: self._has_worked and self._state in ("Ready", "Action")) == "Action":
            assert self.launch
            asked = self.script.latest
            self.launch.type("\r" if self.asks_the_user() else "\x1b")
            self.wait(lambda: self._state != "Action" or self.script.latest is not asked)  # noqa: B023

    def compact(self) -> None:
        self._enter("/compress")
        self._rest(lambda: self.action.sightings or self.action.requests)

    def end(self) -> None:
        launch = self.launch
        assert launch
        self._enter("/quit")
        self.wait(lambda: launch.has_ended)
        launch.close()
        self.launch = None

    def _enter(self, text: str) -> None:
        """Enter counts as a line break if it comes right after a paste."""
        assert self.launch
        pasted = time.monotonic()
        self.launch.type(f"\x1b[200~{text}{' ' * text.startswith('/')}\x1b[201~")
        self._rest(lambda: self.loop.last_post > pasted)
        self.launch.type("\r")

    def _rest(self, condition: Callable[[], object]) -> str:
        """Wait until that holds and the host does nothing. Gives the state that it is in."""
        since = time.monotonic()

        def rests() -> bool:
            nonlocal since
            now = time.monotonic()
            if (
                not condition()
                or self.hooks.running
                or now - self.loop.last_post < _QUIET / 4
                or self.box.usage().is_runnable
            ):
                since = now
            return now - since > _QUIET

        self.wait(rests)
        text, self._unread = _CODES.sub("", self._unread), ""
        self.shows(re.sub(r"(?m) +$", "", re.sub(r"[ℹ⚠✕] +", "\n", _COMMAND.sub("", text))))  # noqa: RUF001
        for event in dict.fromkeys(_FAILED.findall(text)):
            self.reports_error(event, f"a hook failed for {event}")
        return self._state

    def _take(self, text: str) -> None:
        assert self.launch
        start, self._unread = max(len(self._unread) - 200, 0), self._unread + text
        self.launch.stderr = _CODES.sub("", self._unread[-2000:])
        for title in _TITLE.finditer(self._unread, start):
            self._state = title[1]
            self._has_worked |= title[1] != "Ready"

    def texts_in(self, request: Request) -> list[str] | None:
        method = gemini_api.method_of(request.target)
        if method != ("generateContent" if self.action.is_compacting else "streamGenerateContent"):
            return None
        said = (text for role, text in gemini_api.said_in(json.loads(request.body)) if role != "assistant")
        return [html.unescape(text) if "<hook_context>" in text else text for text in said]

    def encoded(self, request: Request, answer: ModelReply) -> Reply:
        return gemini_api.reply(answer, gemini_api.method_of(request.target))

    def as_offered(self, call: ModelCall) -> Mapping[str, Any]:
        return {"tool": call.tool, "arguments": call.input}

    def last_words(self, audience: str, text: str) -> ModelCall | str:
        return ModelCall("complete_task", {"result": {"response": text}}) if audience == "subagent" else text

    def as_loaded(self, command: str) -> str:
        return re.sub(r"\$\{(/|pathSeparator)\}", "/", command)

    def command_in(self, script: str) -> str:
        return found[1] if (found := _IN_A_SCRIPT.search(script)) else script


class RealGemini(DrivenHost, SimulatedGemini):
    driver = GeminiDriver
