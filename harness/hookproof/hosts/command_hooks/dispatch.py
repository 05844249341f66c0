"""Fire one event: select its handlers, run them side by side, and merge their answers."""

import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from hookproof.common.words import ends_of
from hookproof.fakes.http import REFUSE, Reply
from hookproof.fakes.network import Network, client_deadline
from hookproof.hosts.command_hooks import launch
from hookproof.hosts.command_hooks.answer import KEPT_TEXT, Answer
from hookproof.hosts.command_hooks.finished import finished
from hookproof.hosts.command_hooks.matching import why_not_selected, without_repeats
from hookproof.hosts.command_hooks.outcome import merge
from hookproof.hosts.command_hooks.payloads import compact_json
from hookproof.hosts.command_hooks.plugin import Hook, LoadedPlugin
from hookproof.hosts.command_hooks.repeats import Repeats
from hookproof.hosts.command_hooks.scenario import HookScenario, RunScript
from hookproof.hosts.command_hooks.shell_tool import shell_command
from hookproof.hosts.command_hooks.supplied import with_argument
from hookproof.hosts.command_hooks.trace import HookFiring, HookRun, HookTrace, ScriptRun, WorldPaths
from hookproof.hosts.command_hooks.written import WrittenFiles
from hookproof.model.activity import Change, Completed, Ending, Request
from hookproof.model.errors import CouldNotTest, Disturbed
from hookproof.model.outcome import Outcome
from hookproof.model.sandbox import Process, Sandbox
from hookproof.model.scenario import Event
from hookproof.sandbox.clock import MOST_LOST, Stopwatch
from hookproof.sandbox.files import changes, snapshot
from hookproof.sandbox.notes import read_note, read_notes, traceable_in
from hookproof.sandbox.project import write_inside
from hookproof.sandbox.supervise import Command, run_together

DECLARED_TIMEOUT_WAITED = 30.0  # seconds of a hook's own `timeout` that are waited out
STALL_PATIENCE = 1.0  # seconds that a client with no deadline may wait on a stalled service
_CATCHING_UP = 0.5  # seconds for the fake to hear out the clients that it has
_EXPORTS = "exports.sh"
Sent = tuple[Event, Mapping[str, Any]]  # with its payload
_TIMED_OUT = 124  # the exit status of `timeout`


class Dispatcher:
    """To start handlers in another way, override the methods from `why_not_started` to `detaches`."""

    def __init__(
        self,
        box: Sandbox,
        plugin: LoadedPlugin,
        scenario: HookScenario,
        places: WorldPaths,
        env: Mapping[str, str],
        ports: Iterable[int],
        read_answer: Callable[[Hook, Completed, Mapping[str, Any]], Answer],
    ) -> None:
        self._read_answer = read_answer
        self.box, self.plugin, self.scenario, self.places = box, plugin, scenario, places
        self._step = 0
        self._up = scenario.world.service.name != REFUSE or scenario.world.responder is not None
        self._answered = 0
        self.network = Network(
            box, places.world, self._respond, up=self._up, ports=ports, extras=scenario.world.extras
        )
        self._env = {**env, **self.network.environment}
        self._firings: list[HookFiring] = []
        self._left_out, self._repeats = set(scenario.left_out), Repeats(scenario.interests)
        self._script_runs: list[ScriptRun] = []
        self._steer: Callable[[Command], Command] = lambda command: command
        self.reuse: Callable[[Mapping[Hook, Command]], list[Completed]] | None = None  # with --watch
        self._runs_started = 0
        self._files = snapshot(places.home)
        self._requests_seen = 0
        self._written = WrittenFiles(box, places) if scenario.supplied else None

    @property
    def in_last_step(self) -> bool:
        return self._step == len(self.scenario.steps) - 1

    def enter_step(self, number: int) -> None:
        self._step = number
        if extras := self.scenario.world.extras:
            self._survivors()  # so that background work counts for the step that started it
            extras.enter_step(number)

    def focus(self, handler: Hook, places: WorldPaths, steer: Callable[[Command], Command]) -> None:
        """From now on only this handler runs, in that project, and as `steer` changes its command."""
        self._left_out, self.places, self._steer = set(self.plugin.handlers) - {handler}, places, steer
        self.reuse = None  # whoever steers a run also watches it
        self._env |= launch.project_variables(self.plugin.facts.variables, places)

    def _respond(self, request: Request) -> Reply:
        if self.scenario.world.responder:
            return self.scenario.world.responder(request)
        if self.scenario.subject and not self.in_last_step:
            return Reply()
        self._answered += 1
        return self.scenario.world.service.reply(self._answered - 1)

    def fire(
        self,
        event: Event,
        payload: Mapping[str, Any],
        before_hooks: Callable[[], None],
        dialects: Iterable[Sent] = (),
    ) -> HookFiring:
        """`dialects` holds the same event under the host's other names for it."""
        by_name = {sent[0].name: sent for sent in ((event, payload), *dialects)}
        inputs = {h: by_name[h.event] for h in self.plugin.handlers if h.event in by_name}
        reasons = {handler: self._why_not_run(handler, sent[1]) for handler, sent in inputs.items()}
        for handler, sent in inputs.items():
            if not reasons[handler] and self._repeats.is_repeat(handler, *sent):
                reasons[handler] = "it has had such an input already"
        selected = {h: inputs[h] for h in without_repeats([h for h in inputs if not reasons[h]])}
        if selected:
            before_hooks()
        run = self._run_counting_bytes if self.scenario.world.counts_bytes else self._run
        runs = run(selected) if selected else []
        is_in_order = self.plugin.facts.launch.keeps_declared_order
        answers = [run.answer for run in sorted(runs, key=lambda r: is_in_order or r.completed.seconds)]
        outcome = self.outcome_of(event, payload, answers)
        reasons |= dict.fromkeys(selected, "an earlier hook denied the call")
        ran = {run.handler for run in runs}
        not_run = [(h, reasons[h] or "an identical command ran already") for h in inputs if h not in ran]
        return self.note(HookFiring(event, payload, outcome, tuple(runs), tuple(not_run)))

    def outcome_of(self, event: Event, payload: Mapping[str, Any], answers: Sequence[Answer]) -> Outcome:
        host, facts = self.plugin.facts, self.plugin.facts.events[event.name]
        return merge(host, facts, answers, facts.tool_in(payload), self.scenario.world.permissions)

    def note(self, firing: HookFiring) -> HookFiring:
        """Add it to the trace, under the step in hand."""
        self._firings.append(replace(firing, step=self._step))
        return self._firings[-1]

    def write_file(self, path: Path, text: str) -> None:
        """Write in the project, as a tool would have, without it counting as a hook's doing."""
        before = snapshot(self.places.project)
        write_inside(self.places.project, path, text)
        self._files.update(snapshot(self.places.project).items() - before.items())

    def run_script(self, script: RunScript, session: str) -> ScriptRun:
        if not self.box.is_confined:
            raise CouldNotTest("A plugin's own scripts are not run under `portable` isolation.")
        notes = self.places.world / "notes" / f"script-{len(self._script_runs)}"
        with suppress(OSError):
            notes.mkdir()
        runs = (run for firing in self._firings for run in firing.runs)
        exports = "\n".join(run.exports for run in runs if run.sent("session_id") == session)
        env = {**self._env, "HOOKPROOF_NOTES": str(notes)}
        command = shell_command(script, self.plugin, self.places, env, session, exports)
        [done] = run_together(self.box, [command])
        self._script_runs.append(ScriptRun(script, done, self._activity()[1], read_notes(notes), self._step))
        return self._script_runs[-1]

    def _why_not_run(self, handler: Hook, payload: Mapping[str, Any]) -> str | None:
        reason = why_not_selected(handler, payload, str(self.places.project), str(self.places.home))
        not_the_subject = self.in_last_step and self.scenario.subject not in (None, handler)
        left_out = "it is left out of this scenario" if handler in self._left_out or not_the_subject else None
        return reason or self.why_not_started(handler) or left_out

    def why_not_started(self, handler: Hook) -> str | None:
        return launch.why_not_simulated(handler)

    def start(
        self, handler: Hook, event: Event, payload: Mapping[str, Any], stdin: bytes, env: Mapping[str, str]
    ) -> Command | Completed:
        """The command to run, or the result of a handler that needs none."""
        if handler.type == "http" and self.scenario.http_handlers_succeed:
            return Completed()
        if handler.type == "http":
            return launch.post(handler, stdin, env, self.network.service, up=self._up)
        argv = with_argument(handler, launch.command_line(handler, self.plugin, self.places, env), env)
        limit = partial(self._time_allowed, handler, self.network.service.lateness.seconds)
        folder, hangs = launch.working_folder(handler, self.places, event), partial(self._hangs, handler, env)
        env = traceable_in(folder, env)
        return Command(argv, env, folder, stdin, limit, hangs, has_pipes=self.plugin.facts.launch.has_pipes)

    def own_variables(self, handler: Hook, payload: Mapping[str, Any], exports: Path) -> dict[str, str]:
        """Those that the host's facts do not name. What a hook writes to `exports` is kept with its run."""
        return {}

    def detaches(self, stdout: str) -> bool:
        """Whether output that starts so makes the host stop waiting for the hook."""
        return False

    def _stdin(self, payload: Mapping[str, Any]) -> bytes:
        line = compact_json(payload).encode(errors="backslashreplace")
        line = line if self.plugin.facts.launch.ends_input_with_newline else line[:-1]
        return line[: len(line) // 2] if self.scenario.world.truncates_input else line

    def _complete(
        self, inputs: Mapping[Hook, Sent], envs: Mapping[Hook, Mapping[str, str]]
    ) -> dict[Hook, Completed]:
        """Side by side."""
        stdins = {
            event.name: self._stdin(payload)
            for event, payload in {s[0].name: s for s in inputs.values()}.values()
        }
        started = {h: self.start(h, *sent, stdins[h.event], envs[h]) for h, sent in inputs.items()}
        if runner := self.scenario.world.runner:
            started = {h: runner(self, s) if isinstance(s, Command) else s for h, s in started.items()}
        completed = {handler: done for handler, done in started.items() if isinstance(done, Completed)}
        commands = {h: self._steer(command) for h, command in started.items() if isinstance(command, Command)}
        ended = self.reuse(commands) if self.reuse else run_together(self.box, list(commands.values()))
        return completed | dict(zip(commands, ended, strict=True))

    def _run(self, inputs: Mapping[Hook, Sent]) -> list[HookRun]:
        had_transcript = os.path.exists(_transcript_in(inputs))
        envs = {handler: self._environment(handler, payload) for handler, (_, payload) in inputs.items()}
        if supplied := self.scenario.supplied:
            inputs = dict(inputs)
            for handler, (event, payload) in inputs.items():
                value = supplied.value(payload, self._step, self.places.stand_ins)
                inputs[handler] = event, supplied.payload(event.name, payload, value)
                envs[handler] |= supplied.environment(handler, value)
        completed: dict[Hook, Completed] = {}
        answers: dict[Hook, Answer] = {}
        for batch in [[h] for h in inputs] if self.plugin.facts.launch.one_at_a_time else [[*inputs]]:
            completed |= self._complete({handler: inputs[handler] for handler in batch}, envs)
            answers |= {h: self._read_answer(h, completed[h], inputs[h][1]) for h in batch}
            if batch[0].facts.guards and answers[batch[0]].decision == "block":
                break
        requests, changed = self._activity()
        written = self._written.since_last_look() if self._written else {}
        runs = []
        for handler, answer in answers.items():
            done, env, (event, payload) = completed[handler], envs[handler], inputs[handler]
            if done.exit == _TIMED_OUT and done.starved > max(done.seconds / 2, 0.25):
                raise Disturbed("a hook's `timeout` ran out while it waited for a core")
            if done.ending not in (Ending.EXITED, Ending.NOT_STARTED):
                self._left_out.add(handler)  # once is enough, and each time costs its whole limit
            runs.append(
                HookRun(
                    handler,
                    event,
                    payload,
                    replace(
                        done, stdout=ends_of(done.stdout, KEPT_TEXT), stderr=ends_of(done.stderr, KEPT_TEXT)
                    ),
                    answer,
                    self.scenario,
                    self.places,
                    self.time_limit(handler, done.stdout[:200].encode()),
                    had_transcript,
                    env["HOOKPROOF_NOTES"],
                    read_note(Path(env["HOOKPROOF_NOTES"], _EXPORTS)) or "",
                    requests=requests,
                    changes=changed,
                    written=written,
                )
            )
        return runs

    def _run_counting_bytes(self, inputs: Mapping[Hook, Sent]) -> list[HookRun]:
        transcript, before = _transcript_in(inputs), self.box.bytes_read()
        size = os.path.getsize(transcript) if os.path.isfile(transcript) else 0
        runs = self._run(inputs)
        return [replace(run, bytes_read=self.box.bytes_read() - before, transcript_size=size) for run in runs]

    def _activity(self) -> tuple[tuple[Request, ...], tuple[Change, ...]]:
        """The requests and file changes since the last look."""
        stopwatch = Stopwatch()
        while self.network.service.is_behind() and stopwatch.read() < _CATCHING_UP:
            time.sleep(0.001)
        if self.network.service.lateness.lost_a_client:
            raise Disturbed("a hook gave up before the fake service could answer")
        requests = tuple(self.network.service.requests[self._requests_seen :])
        self._requests_seen += len(requests)
        before, self._files = self._files, snapshot(self.places.home)
        found = changes(before, self._files)
        return requests, tuple(c for c in found if not c.path.is_relative_to(self.places.transcripts))

    def _environment(self, handler: Hook, payload: Mapping[str, Any]) -> dict[str, str]:
        self._runs_started += 1
        notes = self.places.world / "notes" / str(self._runs_started)
        with suppress(OSError):
            notes.mkdir()
        session = str(handler.facts.value_in(payload, "session_id"))
        # The tracers know an event by these two fields, or else by all that it has.
        is_usual = payload.keys() >= {"transcript_path", "hook_event_name"} or not handler.facts.is_a_hook
        return {
            **self._env,
            **launch.plugin_environment(handler, self.places),
            **self.plugin.facts.variables.named(session=session),
            **({} if is_usual else {"HOOKPROOF_EVENT_KEYS": " ".join(payload)}),
            **self.own_variables(handler, payload, notes / _EXPORTS),
            "HOOKPROOF_NOTES": str(notes),
        }

    def time_limit(self, handler: Hook, stdout: bytes) -> float:
        own_limit = self.plugin.config.hook_limit
        if handler.is_async or self.detaches(stdout.decode(errors="replace")):
            return own_limit  # the host enforces none
        if self.scenario.world.forgives_timeout_unit and handler.has_timeout_in_seconds:
            return own_limit
        declared = "timeout" in handler.spec
        return min(handler.timeout, max(own_limit, DECLARED_TIMEOUT_WAITED) if declared else own_limit)

    def _time_allowed(self, handler: Hook, late_before: float, stdout: bytes) -> float:
        """Time that the fake kept it waiting is not the hook's."""
        late = self.network.service.lateness.seconds - late_before
        return self.time_limit(handler, stdout) + min(late, MOST_LOST)

    def _hangs(self, handler: Hook, env: Mapping[str, str]) -> bool:
        """Whether the hook waits on a stalled service with nothing to end the wait before the host does."""
        waited = self.network.service.stalled_for()
        if waited < STALL_PATIENCE:
            return False
        notes = read_notes(Path(env["HOOKPROOF_NOTES"]))
        deadline = client_deadline(notes, self.box.processes(), within=handler.timeout)
        return deadline is None or (deadline > 0 and waited > deadline + 2 * STALL_PATIENCE)

    def _survivors(self) -> list[Process]:
        """What still runs after background work has had its time."""
        stopwatch, grace = Stopwatch(self.box.usage), self.scenario.background_grace
        while (survivors := self.box.processes()) and stopwatch.read() < grace:
            time.sleep(0.05)
        return survivors

    def take_firings(self) -> Sequence[HookFiring]:
        """Those so far, which are then forgotten, for a session that is too long to keep."""
        firings = self.finish().firings if any(firing.runs for firing in self._firings) else self._firings
        self._firings = []
        return firings

    def finish(self) -> HookTrace:
        """Let background work end, then add what it did to the runs that started it."""
        survivors = self._survivors()
        if self._written:
            self._written.close()
        late_requests, late_changes = self._activity()
        last = next((firing for firing in reversed(self._firings) if firing.runs), None)

        def completed(run: HookRun, is_last: bool) -> HookRun:
            return replace(
                run,
                notes=read_notes(Path(run.notes_folder)),
                survivors=tuple(
                    p for p in survivors if p.notes == run.notes_folder or (is_last and not p.notes)
                ),
                requests=run.requests + (late_requests if is_last else ()),
                changes=run.changes + (late_changes if is_last else ()),
            )

        firings = (
            replace(f, runs=tuple(completed(run, f is last) for run in f.runs)) if f.runs else f
            for f in self._firings
        )
        requests = tuple(self.network.service.requests)
        trace = HookTrace(self.scenario, finished(self.plugin, firings), requests, self.places.stand_ins)
        return replace(trace, script_runs=tuple(self._script_runs))


def _transcript_in(inputs: Mapping[Hook, Sent]) -> str:
    handler, (_, payload) = next(iter(inputs.items()))
    return str(handler.facts.value_in(payload, "transcript_path"))
