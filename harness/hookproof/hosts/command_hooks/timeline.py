"""A trace as a timeline."""

from hookproof.common.words import as_json
from hookproof.fakes.network import connections
from hookproof.hosts.command_hooks.fire import rerun_command
from hookproof.hosts.command_hooks.scenario import World
from hookproof.hosts.command_hooks.trace import Firing, Run, Trace, WorldPaths
from hookproof.hosts.traffic import attempt_as_text, request_as_text
from hookproof.model.timeline import Handling, Moment, Timeline
from hookproof.sandbox.supervise import Ending

_LEFT_OUT = ("session_id", "transcript_path", "hook_event_name", "prompt_id", "tool_use_id")
_LAST = (
    "tool_name",
    "cwd",
    "permission_mode",
    "effort",
)  # so that the start of an input tells it from others


def timeline_of(path: str, trace: Trace, places: WorldPaths) -> Timeline:
    moments = [_moment(path, firing, places) for firing in trace.firings]
    return Timeline(trace.scenario.name, moments, _setting(trace.scenario.world))


def _setting(world: World) -> str:
    usual = World()
    parts = [
        world.layout != usual.layout and f"layout {world.layout}",
        world.project != usual.project and f"project {world.project}",
        world.service != usual.service and f"service {world.service.name}",
    ]
    return ", ".join([*(part for part in parts if part), *sorted(world.quirks)])


def _moment(path: str, firing: Firing, places: WorldPaths) -> Moment:
    event, outcome, masked = firing.event, firing.outcome, places.masked
    payload = {
        key: firing.payload[key]
        for key in sorted(firing.payload, key=_LAST.__contains__)
        if key not in _LEFT_OUT
    }
    not_run = (Handling(handler.command, "not run", note=why) for handler, why in firing.not_run)
    return Moment(
        " ".join(filter(None, (event.name, event.tool or event.variant, event.probe and f"({event.probe})"))),
        masked(as_json(payload)),
        [*(_handling(path, run) for run in firing.runs), *not_run],
        "" if outcome.effect == "none" else outcome.effect,
        [*map(masked, outcome.model)],
        [*map(masked, outcome.user)],
        [*map(masked, _network(firing))],
        [(masked(dropped.text), masked(dropped.why)) for dropped in outcome.dropped],
    )


def _handling(path: str, run: Run) -> Handling:
    done, masked = run.completed, run.places.masked
    exited = done.ending == Ending.EXITED
    return Handling(
        run.handler.command,
        f"exit {done.exit}" if exited else done.ending,
        bool(run.answer.error) or not exited or done.exit not in (0, 2),
        masked(done.stdout),
        masked(done.stderr),
        masked(run.answer.error or ""),
        done.seconds,
        rerun_command(path, run),
    )


def _network(firing: Firing) -> list[str]:
    """The handlers of one event share its requests."""
    requests = list({id(request): request for run in firing.runs for request in run.requests}.values())
    reached = {request.port for request in requests}
    attempts = (aim for run in firing.runs for aim in connections(run.notes) if aim.port not in reached)
    return [
        *map(request_as_text, requests),
        *dict.fromkeys(attempt_as_text(a.host, a.port) for a in attempts),
    ]
