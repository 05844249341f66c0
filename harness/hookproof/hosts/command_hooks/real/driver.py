"""The frame of a driver: it serves the scripted model, and notes all that the host does.

Each host adds how to install a plugin, and how to do what a user does.
"""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from shlex import join
from typing import Any, ClassVar, Protocol

from hookproof.common.words import excerpt
from hookproof.engine.host_programs import HostProgram, files_of
from hookproof.fakes.chat_api import ModelReply
from hookproof.fakes.http import FakeService, Reply
from hookproof.hosts.command_hooks.real.deliveries import HeardTexts
from hookproof.hosts.command_hooks.real.hooks import WiredHooks
from hookproof.hosts.command_hooks.real.journal import Action, HookError, HostEvent, ModelCall
from hookproof.hosts.command_hooks.real.loop import Loop
from hookproof.hosts.command_hooks.real.model import ModelScript
from hookproof.hosts.command_hooks.real.services import Services
from hookproof.hosts.command_hooks.real.setting import GUEST, PYTHON, Setting
from hookproof.hosts.command_hooks.real.taps import Switchboard
from hookproof.hosts.command_hooks.real.wiring import Wiring
from hookproof.hosts.command_hooks.scenario import Clear, Compaction, Turn
from hookproof.model.activity import Request
from hookproof.model.errors import Blocked, CouldNotTest
from hookproof.model.sandbox import Process, Sandbox
from hookproof.sandbox.clock import stretched
from hookproof.sandbox.project import write_inside

PATIENCE = 120.0  # seconds that the host may stay silent while no hook runs
_KEPT = ("HOME", "TMPDIR", "USER", "LOGNAME", "SHELL", "LANG", "GIT_CEILING_DIRECTORIES")
_AROUND_A_CALL = ("PreToolUse", "PostToolUse", "PostToolUseFailure")


class RunningHost(Protocol):
    stderr: str

    @property
    def has_ended(self) -> bool: ...

    def close(self) -> None: ...


class HostDriver(ABC):
    pinned: ClassVar[HostProgram]
    agent_tools: ClassVar[Sequence[str]]  # those that start a subagent, the usual one first
    always_witnessed: ClassVar[Sequence[str]] = ()  # events that the driver itself waits for

    def __init__(self, box: Sandbox, setting: Setting, ports: Sequence[int]) -> None:
        self.box, self.setting, self.facts = box, setting, setting.plugin.facts
        self.is_preapproved = setting.scenario.world.permissions.preapproved
        self.actions, self.loop, self.script = [Action()], Loop(), ModelScript(setting)
        self.launch: RunningHost | None = None
        self.is_open = False  # a session
        self.wiring = Wiring(setting.folder / "tap", self.facts.events, self.as_loaded)
        self.services = Services(box, setting, ports, lambda: self.hooks.in_last_step)
        self._switchboard = Switchboard(
            box.bind(),
            self.loop,
            lambda tap: self.hooks.begin(tap, self.action),
            lambda tap: self.hooks.end(tap),
        )
        self._api, self._waiting = FakeService(self._serve), list[Future[Reply]]()
        self.model_url = f"http://127.0.0.1:{self._api.listen(box.bind())}"
        self.env = {name: setting.env[name] for name in _KEPT} | {
            "PATH": setting.host_path,
            "BASH_ENV": str(self.script.shell_start),
            "HOOKPROOF_NOTES": str(setting.places.world / "notes/host"),
        }

    @classmethod
    def readable(cls, program: Path) -> list[Path]:
        """What the sandbox must show."""
        return files_of(program)

    @abstractmethod
    def install(self, plugins: Sequence[Path], witnesses: str) -> None:
        """Install these folders and that hooks file, and point the host at `model_url`.

        The first folder is the scenario's plugin, unless its hooks are a project's.
        """

    @abstractmethod
    def open(self, source: str) -> None:
        """Start a session. The source is `startup`, `resume` or `clear`."""

    @abstractmethod
    def send(self, prompt: str) -> None:
        """It returns when the turn is over, as the next two do when their work is done."""

    @abstractmethod
    def compact(self) -> None: ...

    @abstractmethod
    def end(self) -> None:
        """End the session."""

    def interrupt(self) -> None:
        raise CouldNotTest(f"hookproof cannot interrupt the real {self.facts.title}.")

    @abstractmethod
    def texts_in(self, request: Request) -> list[str] | None:
        """What the model is told, apart from its instructions. None for the host's own questions."""

    @abstractmethod
    def encoded(self, request: Request, answer: ModelReply) -> Reply: ...

    @abstractmethod
    def as_offered(self, call: ModelCall) -> Mapping[str, Any]:
        """The `tool` and the `arguments`, as the model has to give them."""

    def last_words(self, audience: str, text: str) -> ModelCall | str:
        """What ends the model's turn."""
        return text

    def calls_after(self, call: ModelCall) -> list[ModelCall]:
        """Those that the model has to make next, for this one to be completed."""
        return []

    def as_loaded(self, command: str) -> str:
        """A hook's command, as hookproof's loader for this host keeps it."""
        return command

    def command_in(self, script: str) -> str:
        """The model's command, given what the host made of it for the shell."""
        return script

    def got_past_hooks(self, call: ModelCall, after: Sequence[HostEvent]) -> bool:
        """`after` holds the call's later events."""
        return bool(call.command_that_ran) or any(seen.facts.role.startswith("PostToolUse") for seen in after)

    @property
    def action(self) -> Action:
        return self.actions[-1]

    @property
    def mcp_servers(self) -> dict[str, Any]:
        """A stand-in for each server that a step calls and the plugin does not bring."""
        start, between = self.facts.mcp_name.format(server="\0", tool="\0").split("\0")[:2]
        names = (tool.removeprefix(start) for tool in self.setting.tools if self.facts.is_mcp_tool(tool))
        called = [name.partition(between)[::2] for name in names]
        command, *args = self.setting.stand_in_for(tool for _, tool in called)
        own = {server.name for server in self.setting.plugin.mcp_servers}
        return {server: {"command": command, "args": args} for server, _ in called if server not in own}

    def write(self, path: Path, text: str) -> None:
        write_inside(self.setting.places.world, path, text)

    def set_up(self, others: Sequence[Path] = ()) -> None:
        """`others` are more plugins, which lie in the sandbox."""
        plugin, places, tap = self.setting.plugin, self.setting.places, self.setting.folder / "tap"
        start = join([*PYTHON, str(GUEST / "tap.py"), str(self._switchboard.port)])
        self.write(tap, f'#!/bin/sh\nexec {start} "$@"\n')
        tap.chmod(0o755)
        self.wiring.add_to(places.install, plugin.files)
        for root in others:
            self.wiring.add_to(root, [str(file.relative_to(root)) for file in root.rglob("*.json")])
        for hook in plugin.handlers:
            if hook.type == "command" and hook.command.strip() and not self.wiring.has(hook):
                raise CouldNotTest(
                    f"hookproof cannot watch the hook at {hook.file}:{hook.line} in the real host."
                )
        own = [places.install] * (plugin.scope == "plugin")
        self.install([*own, *others], self.wiring.witnesses(self._witnessed()))
        self.hooks: WiredHooks = WiredHooks(
            self.box, self.setting, self.services.network, self.wiring, self.script
        )

    def _witnessed(self) -> Iterable[str]:
        roles = [*_AROUND_A_CALL, *(self.facts.events[event.name].role for event in self.setting.events)]
        kinds = {type(step) for step in self.setting.scenario.steps}
        roles += ["UserPromptSubmit", "Stop"] * (Turn in kinds) + ["SessionStart"] * (Clear in kinds)
        roles += ["PreCompact"] * (Compaction in kinds)
        named = [event.name for event in self.setting.events]
        return dict.fromkeys(
            filter(None, [*map(self.facts.event_for, roles), *named, *self.always_witnessed])
        )

    def close(self) -> None:
        for reply in self._waiting:
            reply.cancel()
        if self.launch:
            self.launch.close()
        self._switchboard.close()
        self._api.close()
        self.services.close()

    def begin(self, action: Action) -> None:
        self.actions.append(action)
        self.script.begin(action)

    def enter_step(self, number: int) -> None:
        self.hooks.step = number
        if extras := self.setting.scenario.world.extras:
            self._survivors()  # so that background work counts for the step that started it
            extras.enter_step(number)

    def finish(self) -> list[Process]:
        """Let background work end, and add what it did to the last event that ran a hook."""
        self.script.look_at_shell(is_over=True)
        self.hooks.look_at_files()
        survivors = self._survivors()
        for sighting in [s for action in self.actions for s in action.sightings if s.started][-1:]:
            self.hooks.charge(sighting)
        return survivors

    def _survivors(self) -> list[Process]:
        def left() -> list[Process]:
            return [process for process in self.hooks.survivors() if process.notes]

        self.wait(lambda: not left(), at_most=self.setting.scenario.background_grace)
        return left()

    def wait(self, done: Callable[[], object], at_most: float = float("inf")) -> None:
        deadline = time.monotonic() + stretched(at_most)
        self.loop.last_post = time.monotonic()
        self.loop.run_until(lambda: done() or time.monotonic() > deadline, partial(self._watch, done))

    def settle(self) -> None:
        """Wait for hooks that the host does not wait for."""
        self.wait(lambda: not self.hooks.running)

    def _watch(self, done: Callable[[], object]) -> None:
        self.hooks.enforce_limits()
        is_silent = not self.hooks.running and time.monotonic() - self.loop.last_post > PATIENCE
        if self.launch and (self.launch.has_ended or is_silent) and not done():
            what = "ended early" if self.launch.has_ended else f"was silent for {PATIENCE:g} s"
            raise self.trouble(what, self.launch.stderr.strip()[-400:])

    def trouble(self, what: str, said: str) -> Blocked:
        said = excerpt(self.setting.places.masked(said), 400) or "it gave no reason"
        return Blocked(
            f"The real {self.facts.title} {what}: {said}", "check the program, or leave out --host real"
        )

    def shows(self, text: str) -> None:
        """Note what the host shows to the user."""
        self.action.shown.append(HeardTexts("user", time.time(), [text]))

    def reports_error(self, event: str, text: str) -> None:
        self.action.errors.append(HookError(event, text))

    def asks_the_user(self) -> bool:
        """Note that the host asks about the latest call, and give the answer."""
        if call := self.script.latest:
            call.was_put_to_the_user = True
        return self.action.approves or not (call and call.step)

    def _serve(self, request: Request) -> Reply:
        self._api.requests.clear()  # each holds the whole conversation
        self._waiting.append(reply := Future[Reply]())
        # Holding the host here lets async hooks end before the next event, as in the simulation.
        answer = partial(self._answer, request, reply)
        self.loop.post(partial(self.loop.when, lambda: not self.hooks.running, answer))
        try:
            return reply.result()
        except BaseException:
            return Reply(400)

    def _answer(self, request: Request, reply: Future[Reply]) -> None:
        if (texts := self.texts_in(request)) is None:
            reply.set_result(self.encoded(request, ModelReply("{}")))
            return
        audience = self.script.hear(texts)
        for sighting in self.action.sightings:
            sighting.is_open &= sighting.audience != audience
        if self.action.mishap == "interrupt":
            self.interrupt()
            reply.set_result(Reply(stall=True))
            return
        self.loop.when(
            partial(self.script.may_answer, audience), partial(self._speak, audience, request, reply)
        )

    def _speak(self, audience: str, request: Request, reply: Future[Reply]) -> None:
        said = self.script.next(audience)
        if isinstance(said, str) and not isinstance(said := self.last_words(audience, said), str):
            self.script.note(audience, said)
        if self.action.mishap == "error":
            answer = ModelReply(status=400)
        elif isinstance(said, str):
            answer = ModelReply(said)
        else:
            answer = ModelReply(calls=[{"id": f"call_{len(self._waiting)}", **self.as_offered(said)}])
        reply.set_result(self.encoded(request, answer))
