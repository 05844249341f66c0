"""From the journal of a real session to the firings of a trace."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from hookproof.hosts.command_hooks.finished import finished
from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.command_hooks.real import deliveries, effects
from hookproof.hosts.command_hooks.real.corrections import corrected
from hookproof.hosts.command_hooks.real.deliveries import HeardTexts
from hookproof.hosts.command_hooks.real.driver import HostDriver
from hookproof.hosts.command_hooks.real.journal import HostEvent
from hookproof.hosts.command_hooks.trace import HookFiring, HookRun
from hookproof.model.activity import Ending
from hookproof.model.outcome import Delivery, Outcome


class JournalReader:
    """The simulator's reading of an answer supplies only the explanations."""

    def __init__(self, host: HookHost, driver: HostDriver) -> None:
        self._host, self._driver, self._setting = host, driver, driver.setting
        self._survivors = driver.finish()
        self._requests = [heard for action in driver.actions for heard in action.requests]

    def firings(self) -> tuple[HookFiring, ...]:
        seen = (
            sighting for action in self._driver.actions for sighting in action.sightings if sighting.event
        )
        return finished(self._setting.plugin, map(self._firing, seen))

    def _firing(self, seen: HostEvent) -> HookFiring:
        assert seen.event
        order = [*self._setting.plugin.handlers, *(started.handler for started in seen.started)]
        hooks = sorted(seen.started, key=lambda started: order.index(started.handler))
        ends = [started.tap.completed(started.handler.timeout) for started in hooks]
        inputs = [seen.payloads[started.handler.event] for started in hooks]
        readings = [
            self._host.read_answer(h.handler, done, sent)
            for h, done, sent in zip(hooks, ends, inputs, strict=True)
        ]
        effect = effects.effect_of(seen, self._driver, {r.decision for r in readings}) if hooks else "none"
        is_replaced = bool(hooks) and effects.lost_the_result(seen)
        errors, runs = self._errors(seen), list[HookRun]()
        arrivals: list[tuple[deliveries.Place, Delivery]] = []
        for started, done, payload, reading in zip(hooks, ends, inputs, readings, strict=True):
            shown = [heard for heard in seen.action.shown if heard.at > seen.at]
            windows = (self._window(seen, is_late=started.handler.is_async), shown)
            heard = deliveries.deliveries([*deliveries.texts_of(done)], seen.facts.name, windows)
            answer = corrected(reading, started.handler, [delivery for _, delivery in heard], effect)
            # The host says that one of the event's hooks failed, and not always which.
            is_blamed = errors and done.ending == Ending.EXITED and (answer.error or len(hooks) == 1)
            answer.error = (
                (answer.error or errors[0])
                if is_blamed and not (answer.decision == "block" and (effect != "none" or is_replaced))
                else None
            )
            arrivals += zip((place for place, _ in heard), answer.deliveries, strict=True)
            limit = self._driver.hooks.time_limit(started)
            run = seen.run_of(started, done, answer, self._setting, limit, self._survivors)
            runs.append(replace(run, payload=payload, event=replace(run.event, name=started.handler.event)))
        outcome = Outcome(
            effect,
            [delivery for _, delivery in sorted(arrivals, key=lambda arrival: arrival[0])],
            [dropped for run in runs for dropped in run.answer.dropped],
            effects.input_that_ran(seen, self._driver) if runs else None,
        )
        outcome.replaces_result = is_replaced
        payload = seen.payloads.get(seen.event.name, seen.payload)
        not_run = tuple(self._not_run(seen, [run.handler for run in runs]))
        return HookFiring(seen.event, payload, outcome, tuple(runs), not_run, seen.step)

    def _errors(self, seen: HostEvent) -> list[str]:
        events, role = self._driver.facts.events, seen.facts.role
        again = (
            other.at
            for other in seen.action.sightings
            if other.started and other.facts.role == role and other.at > seen.at
        )
        end = min(again, default=math.inf)
        own = (error for error in seen.action.errors if error.event in events and seen.at < error.at < end)
        return [error.text for error in own if events[error.event].role == role]

    def _window(self, seen: HostEvent, *, is_late: bool) -> list[HeardTexts]:
        """The requests up to the main agent's next. An async hook's text may come in any later one."""
        later = [heard for heard in self._requests if heard.at > seen.at]
        own = (
            heard.at for heard in seen.action.requests if heard in later and heard.audience == seen.audience
        )
        start = next(own, 0)  # a subagent may work beside the main agent
        mains = (heard.at for heard in later if heard.audience == "model" and heard.at >= start)
        end = math.inf if is_late else next(mains, math.inf)
        return [heard for heard in later if heard.at <= end]

    def _not_run(self, seen: HostEvent, ran: Sequence[Hook]) -> Iterator[tuple[Hook, str]]:
        for handler in self._setting.plugin.handlers:
            if handler.role != seen.facts.role or handler in ran:
                continue
            if handler in seen.sat_out or handler in self._setting.scenario.left_out:
                yield handler, "it is left out of this scenario"
            elif handler.type != "command":
                yield handler, "the real host does not say what this handler answered"
            else:
                yield handler, "the real host did not start it, or ended it at once"
