"""Draw a timeline."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from hookproof.common.words import excerpt
from hookproof.model.timeline import Handling, Moment, Timeline
from hookproof.report.html.markup import Html, folded, rows, tag, together

_SHORT_TEXT = 160  # characters of input or output that are shown unfolded


def draw_timeline(timeline: Timeline, *, is_open: bool = False, in_full: bool = False) -> Html:
    """Events that no handler took are only named. `in_full` says why, where a handler might have."""
    count = len(timeline.moments)
    about = ", ".join(filter(None, (timeline.setting, f"{count} event{'s' * (count != 1)}")))
    summary = together("Timeline" if in_full else timeline.name, " ", tag("span.dim", about))
    return folded("timeline", summary, tag("ol", *_steps(timeline.moments, in_full)), is_open=is_open)


def _steps(moments: Sequence[Moment], in_full: bool) -> Iterator[Html]:
    for is_idle, group in groupby(
        moments, key=lambda moment: _is_idle(moment) and not (in_full and moment.handlers)
    ):
        if is_idle:
            names = ", ".join(dict.fromkeys(moment.event.partition(" (")[0] for moment in group))
            yield tag("li.idle", "No handler ran for ", excerpt(names, 300))
        else:
            yield from map(draw_moment, group)


def _is_idle(moment: Moment) -> bool:
    ran = any(handling.seconds is not None or handling.stderr for handling in moment.handlers)
    return bool(moment.input) and not (ran or moment.model or moment.user or moment.network or moment.dropped)


def draw_moment(moment: Moment) -> Html:
    went_wrong = any(handling.went_wrong for handling in moment.handlers)
    got = [("model", moment.model), ("user", moment.user), ("network", moment.network)]
    silent = [name for name, texts in got if not texts]
    dropped = (together(tag("pre.dropped", text), tag("p.dim", why)) for text, why in moment.dropped)
    return tag(
        "li.wrong" if went_wrong else "li.acted" if moment.effect or moment.model or moment.user else "li",
        tag("p.event", tag("b", moment.event), moment.effect and tag("span.effect", moment.effect)),
        rows(
            ("input", _output(moment.input)),
            *(("handler", _handler(handling)) for handling in moment.handlers),
            *((f"{name} got", _blocks(name, texts)) for name, texts in got),
            ("dropped", together(*dropped)),
        ),
        tag("p.dim", f"Nothing for the {_either(silent)}.") if silent else None,
    )


def _handler(handling: Handling) -> Html:
    took = "" if handling.seconds is None else f" {handling.seconds:.2f} s"
    ending = tag("span.ending.wrong" if handling.went_wrong else "span.ending", handling.ending)
    return together(
        tag("p", tag("code", handling.command), " ", ending, tag("span.dim", took)),
        handling.note and tag("p.message.dim", handling.note),
        rows(("stdout", _output(handling.stdout)), ("stderr", _output(handling.stderr))),
    )


def _output(text: str) -> Html:
    text = text.rstrip("\n")
    if len(text) <= _SHORT_TEXT:
        return tag("pre", text) if text else Html()
    return folded("long", tag("code", excerpt(text, _SHORT_TEXT // 2)), tag("pre", text))


def _blocks(audience: str, texts: Iterable[str]) -> Html:
    return together(*(tag(f"pre.{audience}", text.rstrip("\n")) for text in texts))


def _either(names: Sequence[str]) -> str:
    return " or ".join(filter(None, (", ".join(names[:-1]), names[-1])))
