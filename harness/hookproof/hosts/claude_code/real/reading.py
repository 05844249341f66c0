"""From the journal of a real session to a trace."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from hookproof.hosts.claude_code.answer import read_answer
from hookproof.hosts.claude_code.permissions.precedence import refused_at_once
from hookproof.hosts.claude_code.real import effects, records
from hookproof.hosts.claude_code.real.corrections import error_of, is_refusal
from hookproof.hosts.claude_code.real.deliveries import Heard
from hookproof.hosts.claude_code.real.driver import Driver
from hookproof.hosts.claude_code.real.journal import Sighting, is_async
from hookproof.hosts.command_hooks.finished import finished
from hookproof.hosts.command_hooks.launch import why_not_simulated
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.command_hooks.real import deliveries
from hookproof.hosts.command_hooks.real.corrections import corrected
from hookproof.hosts.command_hooks.real.sightings import Started
from hookproof.hosts.command_hooks.real.taps import Tap
from hookproof.hosts.command_hooks.trace import HookFiring
from hookproof.model.activity import Completed, Ending
from hookproof.model.outcome import Delivery, Outcome
from hookproof.model.sandbox import Process
from hookproof.model.scenario import Event

_CLOCK_STEP = 0.002  # transcripts give times in milliseconds


class Reader:
    def __init__(self, driver: Driver, survivors: Sequence[Process]) -> None:
        self._driver, self._survivors, self._setting = driver, survivors, driver.setting
        self._sightings = driver.sightings
        self._rules = self._setting.rules
        self._records = records.hook_records(self._setting.places.transcripts)
        self._shown = records.shown(driver.exchanges, self._records)
        self._sent = [
            Heard(
                asked.audience, asked.at, (text for text in asked.news if not text.startswith(records.ECHO))
            )
            for exchange in driver.exchanges
            for asked in exchange.questions
        ]

    def firings(self) -> tuple[HookFiring, ...]:
        seen = (sighting for sighting in self._sightings if sighting.event)
        firings = (firing for s in seen for firing in (*self._refusal_before(s), self._firing(s)))
        return finished(self._setting.plugin, firings)

    def _refusal_before(self, batch: Sighting) -> Iterator[HookFiring]:
        """PostToolBatch is the only event of a call that a rule denies at once."""
        use = batch.use
        if batch.name != "PostToolBatch" or not (use and use.call) or not effects.is_denied_by_rule(batch):
            return
        if any(other.use is use and other.name == "PreToolUse" for other in batch.exchange.sightings):
            return
        if rule := self._rules.denying_at_once(use.tool, use.input):
            request = Event("PreToolUse", use.tool, use.call.fields, probe=use.call.probe)
            common = {key: value for key, value in batch.payload.items() if key != "tool_calls"}
            payload = {
                **common,
                "hook_event_name": request.name,
                "tool_name": use.tool,
                "tool_input": use.input,
            }
            yield replace(refused_at_once(request, payload, rule), step=batch.step)

    def _firing(self, sighting: Sighting) -> HookFiring:
        assert sighting.event
        start = sighting.at - _CLOCK_STEP
        end = min(
            (s.at for s in self._sightings if s.name == sighting.name and s.at > sighting.at),
            default=math.inf,
        )
        noted = [r for r in self._records if r.get("hookEvent") == sighting.name and start < r["at"] < end]
        shown = [heard for heard in self._shown if start < heard.at < end]
        completions = list(self._completions(sighting))
        expected = [read_answer(started.handler, done, sighting.payload) for started, done in completions]
        is_preapproved = self._setting.scenario.world.permissions.preapproved
        allows = any(answer.decision == "allow" for answer in expected) and not is_preapproved
        effect = effects.effect_of(sighting, noted, allows=allows) if completions else "none"
        runs = []
        arrivals: list[tuple[deliveries.Place, Delivery]] = []
        for (started, done), reading in zip(completions, expected, strict=True):
            windows = (self._window(sighting, is_late=is_async(started)), shown)
            texts = list(deliveries.texts_of(done))
            if reading.decision == "block" and not reading.reason:
                texts.append((reading.default_reason, "reason"))
            heard = deliveries.deliveries(texts, sighting.name, windows)
            answer = corrected(reading, started.handler, [delivery for _, delivery in heard], effect)
            others = [other.handler.command for other, _ in completions if other is not started]
            answer.error = error_of(
                answer,
                started.handler,
                done,
                [r for r in (*noted, *sighting.responses) if r.get("command") not in others],
            )
            arrivals += zip((place for place, _ in heard), answer.deliveries, strict=True)
            limit = self._driver.hooks.time_limit(started)
            runs.append(sighting.run_of(started, done, answer, self._setting, limit, self._survivors))
        outcome = Outcome(
            effect,
            [delivery for _, delivery in sorted(arrivals, key=lambda arrival: arrival[0])],
            [dropped for run in runs for dropped in run.answer.dropped],
            effects.input_that_ran(sighting) if runs else None,
        )
        updated = next((answer.updated_input for answer in reversed(expected) if answer.updated_input), None)
        rule = self._rules.on_event(sighting.payload, updated)
        if by_rule := effects.effect_of_rules(sighting, effect, rule):
            outcome.effect, outcome.rule = by_rule, rule
        not_run = tuple(self._not_run(sighting, [run.handler for run in runs]))
        return HookFiring(sighting.event, sighting.payload, outcome, tuple(runs), not_run, sighting.step)

    def _window(self, sighting: Sighting, *, is_late: bool) -> list[Heard]:
        """The requests up to the main agent's next. An async hook's text may come in the next turn."""
        exchanges = self._driver.exchanges[self._driver.exchanges.index(sighting.exchange) :]
        turns = [
            [asked.at for asked in exchange.questions if asked.audience == "model" and asked.at > sighting.at]
            for exchange in exchanges[is_late:]
        ]
        end = next((times[0] for times in turns if times), math.inf)
        return [heard for heard in self._sent if sighting.at < heard.at <= end]

    def _completions(self, sighting: Sighting) -> Iterator[tuple[Started, Completed]]:
        tapped = [(started, started.tap.completed(started.handler.timeout)) for started in sighting.started]
        yield from tapped
        # The host reports each answer, but not whose it is. That is clear only where one handler is left.
        printed = [(done.stdout, done.stderr) for _, done in tapped] + [("", "")] * len(sighting.sat_out)
        left = []
        for response in sighting.responses:
            said = (response["stdout"], response["stderr"])
            printed.remove(said) if said in printed else left.append(response)
        nowhere = self._setting.places.world / "notes/none"
        for handler in self._driver.hooks.selected(sighting):
            refusals = (r for r in left if is_refusal(r["output"], handler))
            if refusal := next(refusals, None):
                left.remove(refusal)
                done = Completed("", refusal["output"], None, Ending.NOT_STARTED)
                yield Started(handler, Tap(), nowhere), done
        if len(sighting.untapped) == 1 and left:
            response = left[-1]
            ending = Ending.OUT_OF_TIME if response["outcome"] == "cancelled" else Ending.EXITED
            failed = response["outcome"] != "success"
            done = Completed(
                response["stdout"] * (not failed),
                response["stderr"] or response["output"] * failed,
                int(failed),
                ending,
            )
            yield Started(sighting.untapped[0], Tap(), nowhere), done

    def _not_run(self, sighting: Sighting, ran: Sequence[Hook]) -> Iterator[tuple[Hook, str]]:
        for handler in self._setting.plugin.handlers:
            if handler.event != sighting.name or handler in ran:
                continue
            if handler in sighting.sat_out or handler in self._setting.scenario.left_out:
                yield handler, "it is left out of this scenario"
            elif handler.type in ("prompt", "agent"):
                yield handler, str(why_not_simulated(handler))
            elif handler in sighting.untapped:
                yield handler, "the real host does not say what this handler answered"
            else:
                yield handler, "the real host did not start it"
