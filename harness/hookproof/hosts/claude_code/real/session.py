"""Keep a session going across launches of the host, and bring it to where a step can happen."""

import os
import re

from hookproof.hosts.claude_code.real.driver import Driver
from hookproof.hosts.claude_code.real.journal import Use, UserAction, is_async
from hookproof.hosts.command_hooks.plugin import LoadedPlugin
from hookproof.model.errors import CouldNotTest

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_ANY_PROMPT = "Add a greeting to app.py"
_UNHEARD = ("SessionEnd", "PreCompact", "PostCompact")  # nothing that they print is held for the model


class RealSession:
    def __init__(self, driver: Driver) -> None:
        self.driver = driver
        self.has_turn = False
        self._places = driver.setting.places
        self._chosen = driver.setting.scenario.world.session_id
        self._with_skills: object = None
        self._wants_history = driver.setting.scenario.has_history

    def use_id(self, chosen: str) -> None:
        if chosen != self.driver.session:
            self.end(UserAction())
            self._chosen, self.driver.session = chosen, ""

    def begin(self, exchange: UserAction, *options: str) -> None:
        """A new session."""
        self.end(UserAction())
        chosen, self._chosen = self._chosen, None
        if chosen and not _UUID.fullmatch(chosen):
            raise CouldNotTest("The real Claude Code takes no session id but a UUID.")
        self.driver.start(exchange, *options, *(["--session-id", chosen] if chosen else []))
        self.has_turn = self._wants_history = False

    def resume(self, exchange: UserAction, *options: str) -> None:
        if not (self.has_turn and self._is_on_disk()):
            self.open(with_turn=True)
        self.end(UserAction())
        self.driver.start(exchange, "--resume", self.driver.session, *options)
        self.has_turn = "--fork-session" not in options  # a fork is on disk only after its first turn

    def open(self, *, with_turn: bool = False) -> None:
        """Have the host running, in the folder where the scenario takes place."""
        with_turn |= self._wants_history
        if self.driver.launch is None and self._is_on_disk():
            # Not `resume`, which comes here for a turn: after a compaction there is none, yet it is on disk.
            self.driver.start(UserAction(), "--resume", self.driver.session)
        elif self.driver.launch is None:
            self._chosen = self._chosen or self.driver.session
            self.begin(UserAction())
        if self._last("cwd") != str(self._places.cwd) and self._places.cwd != self._places.project:
            change = Use("Bash", {"command": f"cd {self._places.cwd.name}"}, decision="allow")
            self.say(_ANY_PROMPT, UserAction(uses=[change]))
        if self._with_skills != (self.driver.launch, self.driver.session):
            self._with_skills = (self.driver.launch, self.driver.session)
            for skill in _skills_with_hooks(self.driver.setting.plugin):
                self.say(f"/{skill}", UserAction())  # its hooks are in force from then on
        if with_turn and not self.has_turn:
            self.say(_ANY_PROMPT, UserAction())

    def end(self, exchange: UserAction) -> None:
        if self.driver.launch:
            self.flush()
            self.driver.stop(exchange)

    def say(self, prompt: str, exchange: UserAction) -> None:
        self.driver.say(prompt, exchange)
        self.has_turn |= any(asked.audience == "model" for asked in exchange.questions)
        if not exchange.questions or any(is_async(s) for seen in exchange.sightings for s in seen.started):
            self.flush()  # at once, so that what later hooks print is not taken for theirs

    def run(self, exchange: UserAction) -> None:
        self.open()
        self.say(_ANY_PROMPT, exchange)

    def compact(self, exchange: UserAction, instructions: str = "") -> None:
        self.open(with_turn=True)
        self.flush()
        self.driver.say(f"/compact {instructions}".strip(), exchange)
        self.has_turn = not exchange.questions

    def fill_up(self, exchange: UserAction) -> None:
        """The model reports a full window, so the host compacts by itself at the next prompt."""
        self.open(with_turn=True)
        self.say(_ANY_PROMPT, UserAction(mishap="full"))
        self.say(_ANY_PROMPT, exchange)

    def clear(self, exchange: UserAction) -> None:
        self.open()
        self.flush()
        self.driver.say("/clear", exchange)
        self.has_turn = False

    def flush(self) -> None:
        """Take one more turn if a hook has printed something or failed, which may show only then."""
        for exchange in reversed(self.driver.exchanges):
            asked = max((q.at for q in exchange.questions if q.audience == "model"), default=0)
            for sighting in exchange.sightings:
                printed = [s for s in sighting.started if s.tap.stdout or s.tap.stderr or s.tap.exit]
                is_held = sighting.at > asked and sighting.name not in _UNHEARD
                if (is_held and (printed or sighting.untapped)) or any(
                    is_async(started) for started in printed
                ):
                    self.driver.say(_ANY_PROMPT, UserAction())
                    self.has_turn = True
                    return
            if asked:
                return

    def _last(self, field: str) -> str:
        sightings = (s for exchange in reversed(self.driver.exchanges) for s in reversed(exchange.sightings))
        return next((str(sighting.payload[field]) for sighting in sightings), "")

    def _is_on_disk(self) -> bool:
        return bool(self.driver.session) and os.path.exists(self._last("transcript_path"))


def _skills_with_hooks(plugin: LoadedPlugin) -> list[str]:
    folders = (os.path.dirname(h.file) for h in plugin.handlers if h.origin == "skill")
    prefix = f"{plugin.name}:" if plugin.scope == "plugin" else ""
    return [prefix + (os.path.basename(folder) or plugin.name) for folder in dict.fromkeys(folders)]
