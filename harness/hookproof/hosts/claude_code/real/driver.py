"""Run the host: send it what a user would, answer what it asks, and note all that it does."""

import json
import os
import time
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from pathlib import Path

from hookproof.common.words import excerpt
from hookproof.fakes.http import FakeService, Reply
from hookproof.fakes.messages_api import Question, refusal
from hookproof.hosts.claude_code.real.hooks import Hooks
from hookproof.hosts.claude_code.real.journal import Sighting, UserAction, would_wake
from hookproof.hosts.claude_code.real.model import ScriptedModel
from hookproof.hosts.claude_code.real.options import WITNESS, HostOptions
from hookproof.hosts.claude_code.real.program import HeadlessProcess
from hookproof.hosts.command_hooks.real.loop import Loop
from hookproof.hosts.command_hooks.real.process import Message
from hookproof.hosts.command_hooks.real.services import Services
from hookproof.hosts.command_hooks.real.setting import GUEST
from hookproof.hosts.command_hooks.real.sightings import Payload
from hookproof.hosts.command_hooks.real.taps import Switchboard, Tap
from hookproof.model.activity import Request
from hookproof.model.errors import Blocked
from hookproof.model.sandbox import Process, Sandbox
from hookproof.sandbox.clock import stretched

PATIENCE = 90.0  # seconds that the host may stay silent while no hook runs
_LATE_EVENT = 2.5  # the host waits for a changed file to come to rest
_NOT_AWAITED = ("CwdChanged", "FileChanged", "Notification")  # their hooks may start after the next request
_GRACE = 5.0  # seconds for what should follow at once, and might not


class Driver:
    def __init__(self, box: Sandbox, setting: HostOptions, ports: Sequence[int]) -> None:
        self.box, self.setting = box, setting
        self.exchanges = [UserAction()]
        self.session = ""
        self.launch: HeadlessProcess | None = None
        self.services = Services(box, setting, ports, lambda: self.hooks.in_last_step)
        self._loop, self._model = Loop(), ScriptedModel(setting)
        self._switchboard = Switchboard(box.bind(), self._loop, self._tapped, lambda tap: self.hooks.end(tap))
        self._api, self._waiting = FakeService(self._serve), list[Future[Reply]]()
        self.env = {**setting.environment(self._api.listen(box.bind())), **self.services.network.environment}
        setting.install(self._switchboard.port)
        self.hooks: Hooks = Hooks(box, setting, self.services.network)
        self._open: list[Sighting] = []  # those that more hooks may join
        self._hooks_open: set[str] = set()
        self._is_idle = True

    @property
    def sightings(self) -> list[Sighting]:
        return [sighting for exchange in self.exchanges for sighting in exchange.sightings]

    def close(self) -> None:
        for reply in self._waiting:
            reply.cancel()
        if self.launch:
            self.launch.close()
        self._switchboard.close()
        self._api.close()
        self.services.close()

    def enter_step(self, number: int) -> None:
        self.hooks.step = number
        if extras := self.setting.scenario.world.extras:
            self._survivors()  # so that background work counts for the step that started it
            extras.enter_step(number)

    def finish(self) -> list[Process]:
        """Let background work end, and add what it did to the last event that ran a hook."""
        self.hooks.look_at_files()
        survivors = self._survivors()
        with_hooks = [sighting for sighting in self.sightings if sighting.started]
        if with_hooks:
            self.hooks.charge(with_hooks[-1])
        return survivors

    def _survivors(self) -> list[Process]:
        self.wait(lambda: not self.hooks.survivors(), at_most=self.setting.scenario.background_grace)
        return self.hooks.survivors()

    def start(self, exchange: UserAction, *options: str) -> None:
        self.expect(exchange)
        argv, cwd = self.setting.command_line(options), self.setting.places.project
        self.launch = HeadlessProcess(self.box, self._loop, argv, self.env, cwd, self._hear)
        self.control("initialize", hooks=self.setting.callbacks)
        self.wait(lambda: any(sighting.name == "SessionStart" for sighting in exchange.sightings), at_most=5)
        self.settle()

    def control(self, subtype: str, **details: object) -> None:
        launch = self.launch
        assert launch
        launch.request(subtype, **details)
        self.wait(lambda: not launch.unanswered)

    def say(self, prompt: str, exchange: UserAction) -> None:
        assert self.launch
        self.expect(exchange)
        self._is_idle = False
        message = {"role": "user", "content": prompt}
        self.launch.send({"type": "user", "message": message, "uuid": str(uuid.uuid4())})
        self.wait(lambda: self._is_idle)
        self.settle()
        if any(would_wake(started) for sighting in exchange.sightings for started in sighting.started):
            self.wait(lambda: any(asked.is_a_wake for asked in exchange.questions), at_most=_GRACE)
            self.wait(lambda: self._is_idle)

    def stop(self, exchange: UserAction) -> None:
        launch = self.launch
        assert launch
        self.expect(exchange)
        said_before = len(launch.stderr)
        launch.end_input()
        self.wait(lambda: launch.has_ended)
        exchange.messages.append((time.time(), {"type": "stderr", "content": launch.stderr[said_before:]}))
        launch.close()
        self.launch = None
        self.settle()

    def wait(self, done: Callable[[], object], at_most: float = float("inf")) -> None:
        deadline = time.monotonic() + stretched(at_most)
        self._loop.last_post = time.monotonic()
        self._loop.run_until(lambda: done() or time.monotonic() > deadline, partial(self._watch, done))

    def _watch(self, done: Callable[[], object]) -> None:
        self.hooks.enforce_limits()
        is_silent = not self.hooks.running and time.monotonic() - self._loop.last_post > PATIENCE
        if self.launch and (self.launch.has_ended or is_silent) and not done():
            what = "ended early" if self.launch.has_ended else f"was silent for {PATIENCE:g} s"
            said = excerpt(self.launch.stderr.strip(), 400) or "it gave no reason"
            raise Blocked(
                f"The real Claude Code {what}: {said}", "check the program, or leave out --host real"
            )

    def expect(self, exchange: UserAction) -> None:
        self.exchanges.append(exchange)
        self._model.begin(exchange)
        self._open.clear()

    def settle(self, has_fired: Callable[[], bool] = lambda: True) -> None:
        """Wait for the hooks of the latest events, and a little for an event that comes late."""
        self.wait(has_fired, at_most=_LATE_EVENT)
        for sighting in [None, *self._open]:
            self.wait(self.hooks.settled(sighting))

    def _sight(self, payload: Payload) -> Sighting:
        """The witness and each hook report the same event."""
        if known := next((sighting for sighting in self._open if sighting.payload == payload), None):
            return known
        exchange, use = self.exchanges[-1], self._model.use_of(payload.get("agent_id"))
        had_transcript = os.path.exists(payload["transcript_path"])
        sighting = Sighting(
            payload=payload,
            event=exchange.cast(payload, use),
            use=use,
            exchange=exchange,
            had_transcript=had_transcript,
            step=self.hooks.step,
        )
        sighting.untapped = self.hooks.untapped(sighting)
        exchange.sightings.append(sighting)
        self._open.append(sighting)
        if sighting.name == "SessionStart":
            self.session = payload["session_id"]
        return sighting

    def _tapped(self, tap: Tap) -> None:
        if tap.kind == "bash":
            tap.run(self._model.bash_script(tap.words[0]), {})
        elif tap.kind == "server":
            is_own = self.setting.scenario.world.mcp_fakes is not None or str(GUEST) in tap.words[0]
            tap.run(
                ["/bin/sh", "-c", f"exec {tap.words[0]}"] if is_own else self.setting.stand_in,
                self.setting.for_the_plugin,
            )
        elif tap.words[0] == WITNESS:
            self._sight(json.loads(tap.stdin))
            tap.dismiss()
        else:
            self.hooks.begin(tap, self._sight(json.loads(tap.stdin)))

    def _hear(self, message: Message) -> None:
        self.exchanges[-1].messages.append((time.time(), message))
        match message:
            case {"subtype": "session_state_changed", "state": state}:
                has_result = any(m["type"] == "result" for _, m in self.exchanges[-1].messages)
                self._is_idle = state == "idle" and has_result
            case {"subtype": "hook_started"}:
                self._hooks_open.add(message["hook_event"] + message["hook_id"])
            case {"subtype": "hook_response"}:
                self._hooks_open.discard(message["hook_event"] + message["hook_id"])
                self._loop.when(
                    lambda: any(s.name == message["hook_event"] for s in self.exchanges[-1].sightings),
                    partial(self._file, message),
                )
            case {"type": "control_request"}:
                assert self.launch
                self._answer(message["request"], partial(self.launch.respond, message))

    def _file(self, response: Message) -> None:
        sighting = next(s for s in reversed(self.exchanges[-1].sightings) if s.name == response["hook_event"])
        sighting.responses.append(response)
        if sighting.untapped:
            self.hooks.charge(sighting)

    def _answer(self, request: Message, respond: Callable[[Message], None]) -> None:
        if request["subtype"] == "hook_callback":
            sighting = self._sight(request["input"])
            # Holding the host here lets async hooks end before the next event, as in the simulation.
            self._loop.when(
                self.hooks.settled(sighting),
                partial(respond, _verdict(sighting, self.setting.folder / "worktree")),
            )
        elif request["subtype"] == "can_use_tool":
            allows = self.setting.scenario.world.permissions.answer == "allow"
            allow = {"behavior": "allow", "updatedInput": request["input"]}
            answer = allow if allows else {"behavior": "deny", "message": "Nobody answered."}
            self._loop.when(self._hooks_have_answered(), partial(respond, answer))
        else:
            respond({"action": "accept", "content": {"name": "Ada"}})

    def _hooks_have_answered(self) -> Callable[[], bool]:
        """The host asks the user and the PermissionRequest hooks at once, and takes the first answer."""
        deadline = time.monotonic() + stretched(_GRACE)

        def have_answered() -> bool:
            has_fired = any(s.name == "PermissionRequest" for s in self._open) or time.monotonic() > deadline
            is_open = any(name.startswith("PermissionRequest") for name in self._hooks_open)
            return has_fired and not self.hooks.running and (not is_open or time.monotonic() > deadline)

        return have_answered

    def _serve(self, request: Request) -> Reply:
        self._api.requests.clear()  # each holds the whole conversation
        if (question := Question.read(request)) is None:
            return refusal(404)
        self._waiting.append(reply := Future[Reply]())
        self._loop.post(
            partial(self._loop.when, self.hooks.settled(None), partial(self._reply, question, reply))
        )
        try:
            return reply.result()
        except BaseException:
            return refusal(400)

    def _reply(self, question: Question, reply: Future[Reply]) -> None:
        before = len(self.exchanges[-1].questions)
        answer = self._model.answer(question)
        if len(self.exchanges[-1].questions) > before:
            # The same payload after this is another event, unless it is that of an agent in the background.
            is_subagent = self.exchanges[-1].questions[-1].audience == "subagent"
            self._open = [
                seen
                for seen in self._open
                if ("agent_id" in seen.payload) != is_subagent or seen.name in _NOT_AWAITED
            ]
        if answer is None and self.launch:
            self.launch.request("interrupt")
        reply.set_result(answer or Reply(stall=True))


def _verdict(sighting: Sighting, spare: Path) -> Message:
    """The witness has a say only where the way to a step needs it."""
    if sighting.name == "PreToolUse" and sighting.use and sighting.use.decision:
        return {
            "hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": sighting.use.decision}
        }
    if sighting.name == sighting.exchange.continues and not sighting.payload["stop_hook_active"]:
        return {"decision": "block", "reason": "Go on."}
    if sighting.name == "WorktreeCreate" and not sighting.event:
        return {
            "hookSpecificOutput": {
                "hookEventName": sighting.name,
                "worktreePath": str(spare),
            }
        }
    return {}
