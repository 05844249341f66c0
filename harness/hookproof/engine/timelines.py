"""The timelines of one job, cut to what a report has room for."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from hookproof.common.words import ends_of
from hookproof.model.timeline import Moment, Timeline

LONGEST_TEXT = 2000  # characters
MOST_TEXTS = 20  # of one kind, in one moment
MOST_MOMENTS = 300


class Timelines:
    def __init__(self, room: int) -> None:
        """`room` is in characters, and 0 where no report will draw them."""
        self._room, self._kept = room, list[Timeline]()

    def keep(self, build: Callable[[], Timeline]) -> None:
        if self._room:
            self._kept.append(_shortened(build()))

    def worth_showing(self, clues: Collection[str | None]) -> list[Timeline]:
        """As many as fit, and always what `clues` name: a timeline or a rerun command."""
        shown, room = [], self._room
        for timeline in sorted(self._kept, key=lambda t: (t.name not in clues, t.name, t.setting)):
            if (size := len(repr(timeline))) <= room or timeline.name in clues:
                shown.append(timeline)
                room -= size
            elif moments := [
                m for m in timeline.moments if any(h.rerun and h.rerun in clues for h in m.handlers)
            ]:
                shown.append(
                    replace(timeline, moments=moments, setting=f"{timeline.setting} (in part)".lstrip())
                )
        return shown


def _shortened(timeline: Timeline) -> Timeline:
    moments = [_short_moment(moment) for moment in timeline.moments[:MOST_MOMENTS]]
    if (more := len(timeline.moments) - MOST_MOMENTS) > 0:
        moments.append(Moment(f"... and {more} more"))
    return replace(timeline, moments=moments)


def _short_moment(moment: Moment) -> Moment:
    handlers = [
        replace(
            h,
            command=_short(h.command),
            stdout=_short(h.stdout),
            stderr=_short(h.stderr),
            note=_short(h.note),
        )
        for h in moment.handlers
    ]
    model, user, network = map(_short_list, (moment.model, moment.user, moment.network))
    dropped = [(_short(text), _short(why)) for text, why in moment.dropped[:MOST_TEXTS]]
    return Moment(
        _short(moment.event), _short(moment.input), handlers, moment.effect, model, user, network, dropped
    )


def _short_list(texts: Sequence[str]) -> list[str]:
    more = [f"... and {len(texts) - MOST_TEXTS} more"] if len(texts) > MOST_TEXTS else []
    return [*map(_short, texts[:MOST_TEXTS]), *more]


def _short(text: str) -> str:
    return ends_of(text, LONGEST_TEXT)
