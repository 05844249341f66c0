"""Draw a trace as a timeline."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from hookproof.common.words import as_json, excerpt
from hookproof.model.activity import Request
from hookproof.model.trace import Firing, Handler, Run, Trace
from hookproof.report.html.markup import Html, folded, rows, tag, together

_SHORT_TEXT = 160  # characters of input or output that are shown unfolded


def draw_timeline(trace: Trace, *, is_open: bool = False, in_full: bool = False) -> Html:
    """Events that no handler took are only named. `in_full` says why, where a handler might have."""
    count = len(trace.firings)
    about = ", ".join(filter(None, (trace.scenario.setting, f"{count} event{'s' * (count != 1)}")))
    summary = together("Timeline" if in_full else trace.scenario.name, " ", tag("span.dim", about))
    sent = _blocks("network", map(_as_text, trace.requests))
    others = (
        tag("li", tag("p.event", tag("b", "other requests")), rows(("network got", sent))) if sent else None
    )
    return folded("timeline", summary, tag("ol", *_steps(trace.firings, in_full), others), is_open=is_open)


def _steps(firings: Sequence[Firing], in_full: bool) -> Iterator[Html]:
    def fate(firing: Firing) -> str:
        """Empty for one that is drawn."""
        if firing.is_quiet and firing.payload and not firing.runs and not (in_full and firing.not_run):
            return "No handler ran for "
        return "Nothing came of " if firing.is_quiet and firing.runs and not firing.payload else ""

    for words, group in groupby(firings, key=fate):
        if words:
            names = ", ".join(dict.fromkeys(firing.event.title.partition(" (")[0] for firing in group))
            yield tag("li.idle", words, excerpt(names, 300))
        else:
            yield from map(draw_firing, group)


def draw_firing(firing: Firing) -> Html:
    outcome, went_wrong = firing.outcome, any(run.went_wrong for run in firing.runs)
    effect = "" if outcome.effect == "none" else outcome.effect
    got = [("model", outcome.model), ("user", outcome.user), ("network", _network(firing))]
    silent = [name for name, texts in got if not texts]
    dropped = (together(tag("pre.dropped", lost.text), tag("p.dim", lost.why)) for lost in outcome.dropped)
    return tag(
        "li.wrong" if went_wrong else "li.acted" if effect or outcome.deliveries else "li",
        tag("p.event", tag("b", firing.event.title), effect and tag("span.effect", effect)),
        rows(
            ("input", _output(as_json(firing.payload) if firing.payload else "")),
            *(("handler", _run(run)) for run in firing.runs),
            *(("handler", _not_run(handler, why)) for handler, why in firing.not_run),
            *((f"{name} got", _blocks(name, texts)) for name, texts in got),
            ("dropped", together(*dropped)),
        ),
        tag("p.dim", f"Nothing for the {_either(silent)}.") if silent else None,
    )


def _run(run: Run) -> Html:
    done = run.completed
    result = run.result + (f", exit {done.exit}" if done.exit else "")
    ending = tag("span.ending.wrong" if run.went_wrong else "span.ending", result)
    started = dict.fromkeys(call.argv[0] for call in run.spawns)
    return together(
        tag("p", tag("code", run.handler.command), " ", ending, tag("span.dim", f" {done.seconds:.2f} s")),
        run.error and tag("p.message.dim", run.error),
        rows(
            ("stdout", _output(done.stdout)),
            ("stderr", _output(done.stderr)),
            ("starts", _output(", ".join(started))),
        ),
    )


def _not_run(handler: Handler, why: str) -> Html:
    return together(
        tag("p", tag("code", handler.command), " ", tag("span.ending", "not run")), tag("p.message.dim", why)
    )


def _network(firing: Firing) -> list[str]:
    reached = {request.port for request in firing.requests}
    attempts = (aim for run in firing.runs for aim in run.connections if aim.port not in reached)
    tried = (f"tried {aim.host}{f':{aim.port}' if aim.port else ''}" for aim in attempts)
    return [*map(_as_text, firing.requests), *dict.fromkeys(tried)]


def _as_text(request: Request) -> str:
    body = request.body.decode(errors="replace")
    return f"{request.method} {request.host}:{request.port}{request.target}\n{body}".rstrip()


def _output(text: str) -> Html:
    text = text.rstrip("\n")
    if len(text) <= _SHORT_TEXT:
        return tag("pre", text) if text else Html()
    return folded("long", tag("code", excerpt(text, _SHORT_TEXT // 2)), tag("pre", text))


def _blocks(audience: str, texts: Iterable[str]) -> Html:
    return together(*(tag(f"pre.{audience}", text.rstrip("\n")) for text in texts))


def _either(names: Sequence[str]) -> str:
    return " or ".join(filter(None, (", ".join(names[:-1]), names[-1])))
