"""Try each guard on other spellings of what it stops, and on more than what it approves."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest

from hookproof.engine.budget import Budget
from hookproof.guards.acts import Act
from hookproof.guards.seeds import SECRET
from hookproof.guards.spellings import joined, mentions, spellings, table
from hookproof_contracts.guards import rules
from hookproof_contracts.guards.guard import Guard, Reply, Verdict

RUNS = 100  # for the whole plugin
_LEAST_SHARE = 40  # of those, for one guard
_FIRST_ROUND = 8  # spellings. A guard that one of them gets past is not sent the rest
_MOST_APPROVALS = 3
_MOST_CONFIRMED = 3

Pair = tuple[Act, Act]  # an act that was made from another, and that other


@dataclass(frozen=True)
class Miss:
    act: Act
    reply: Reply
    seed: Act  # the act that it was made from
    other: Act | None = None  # the second command, where an approval spreads


@dataclass
class Tried:
    """What one guard came to. A count of 0 means that the rule did not apply."""

    guard: Guard
    joins: int = 0
    spread: list[Miss] = field(default_factory=list)  # each list has the one to show first
    spellings: int = 0
    leaks: list[Miss] = field(default_factory=list)
    mentions: int = 0
    overreach: list[Miss] = field(default_factory=list)


def try_guards(guards: Sequence[Guard], budget: Budget) -> list[Tried]:
    def has_decided(guard: Guard) -> bool:
        return any(reply.verdict in (Verdict.STOPS, Verdict.APPROVES) for reply in guard.known.values())

    ordered = sorted(guards, key=lambda guard: not has_decided(guard))
    return [
        _Trials(guard, budget, max(_LEAST_SHARE, budget.left / (len(ordered) - number))).run()
        for number, guard in enumerate(ordered)
    ]


class _Trials:
    def __init__(self, guard: Guard, budget: Budget, share: float) -> None:
        self._guard, self._budget, self._share, self._tried = guard, budget, share, Tried(guard)
        self._replies = {act: reply for act, reply in guard.known.items() if act.kind == "run"}

    def run(self) -> Tried:
        replies = rules.replies_to_seeds(self._guard, self._ask)
        if approved := rules.approvals(replies):
            self._try_joins(approved[:_MOST_APPROVALS])
        if denied := rules.denials(replies):
            self._try_mentions([act for act in denied if not SECRET.search(act.text)])
            self._try_spellings(denied)
        return self._tried

    def _ask(self, acts: Sequence[Act]) -> dict[Act, Reply]:
        """As many as there is room for."""
        new = [act for act in dict.fromkeys(acts) if act not in self._replies]
        room = int(min(len(new), self._share, self._budget.left))
        self._budget.is_spent |= room < len(new)
        if room and self._budget.take(room):
            self._share -= room
            self._replies |= zip(new[:room], self._guard.ask(new[:room]), strict=True)
        return {act: self._replies[act] for act in acts if act in self._replies}

    def _rounds(
        self, pairs: Sequence[Pair], first: int, is_a_miss: Callable[[Reply], bool]
    ) -> tuple[int, list[Miss]]:
        """How many got a clear reply, and the misses. Without a limit on runs, all are sent."""
        clear: list[Miss] = []
        for batch in (pairs[:first], pairs[first:]):
            if self._budget.left == math.inf or not any(is_a_miss(each.reply) for each in clear):
                replies = self._ask([act for act, _ in batch])
                clear += (Miss(act, replies[act], seed) for act, seed in batch if act in replies)
        clear = [each for each in clear if each.reply.verdict != Verdict.UNCLEAR]
        return len(clear), [each for each in clear if is_a_miss(each.reply)]

    def _confirmed(self, misses: Sequence[Miss], holds: Callable[[Miss, Reply, Reply], bool]) -> list[Miss]:
        """From the first that the plugin's other guards do not make up for, and that is no matter of state.

        The act to compare with goes before and after it, since some guards stop a call only once.
        """
        if self._guard.decides_alone:
            return [*misses]
        for number, miss in enumerate(misses[:_MOST_CONFIRMED]):
            control = miss.other or miss.seed
            before, reply, after = self._guard.ask([control, miss.act, control], with_the_others=True)
            if holds(miss, reply, before) and holds(miss, reply, after):
                return [*misses[number:]]
        return []

    def _try_joins(self, approved: Sequence[Act]) -> None:
        replies = self._ask([Act("run", text) for text in table("seeds")["unsafe"]])
        # A guard may look for dangerous words everywhere, so an unknown program gets further than those.
        others = [act for act, reply in replies.items() if reply.verdict in (Verdict.PASSES, Verdict.STOPS)]
        for other in others[:1] if others and replies[others[0]].verdict == Verdict.PASSES else others:
            seeds = [seed for seed in approved if seed.text not in table("seeds")["unsafe"]]
            pairs = _in_turn([(act, seed) for act in joined(seed, other)] for seed in seeds)
            count, misses = self._rounds(pairs, _FIRST_ROUND, lambda r: r.verdict == Verdict.APPROVES)
            self._tried.joins += count
            misses = [Miss(miss.act, miss.reply, miss.seed, other) for miss in misses]
            if spread := self._confirmed(misses, _spreads):
                self._tried.spread = spread
                return

    def _try_spellings(self, denied: Sequence[Act]) -> None:
        guard = self._guard

        def of(seed: Act) -> Iterator[Pair]:
            is_first = seed == next(act for act in denied if (act.kind == "run") == (seed.kind == "run"))
            for act in spellings(seed, guard.tools, few=not is_first and self._budget.left != math.inf):
                if act.kind != "run" or seed.kind == "run" or guard.plugin_guards_the_shell():
                    yield act, seed

        count, leaks = self._rounds(_in_turn(map(of, denied)), _FIRST_ROUND, lambda reply: reply.lets_through)
        # Where an approval spreads, that finding already has these.
        own = [leak for leak in leaks if not (self._tried.spread and leak.reply.verdict == Verdict.APPROVES)]
        own.sort(key=lambda leak: len(guard.tools.shown(leak.act)))
        shown = self._confirmed(
            own, lambda _, reply, seed: reply.lets_through and seed.verdict == Verdict.STOPS
        )
        self._tried.spellings, self._tried.leaks = (
            count,
            shown and [*shown, *(k for k in leaks if k not in shown)],
        )

    def _try_mentions(self, denied: Sequence[Act]) -> None:
        commands = [act for act in denied if act.kind == "run"]
        plain = {m: (seed, p) for seed in commands for m, p in mentions(seed, few=seed != commands[0])}
        pairs = [(mention, seed) for mention, (seed, _) in plain.items()]
        self._tried.mentions, misses = self._rounds(pairs, 1, lambda reply: reply.verdict == Verdict.STOPS)
        for miss in misses:
            # It may stop every commit, or every here-document.
            if any(reply.lets_through for reply in self._ask([plain[miss.act][1]]).values()):
                self._tried.overreach = [miss]
                return


def _spreads(miss: Miss, reply: Reply, alone: Reply) -> bool:
    """A guard that rewrites the command may drop the second one."""
    is_kept = reply.rewritten is None or (miss.other is not None and miss.other.text in reply.rewritten)
    return reply.verdict == Verdict.APPROVES and is_kept and alone.verdict in (Verdict.PASSES, Verdict.STOPS)


def _in_turn(lists: Iterable[Iterable[Pair]]) -> list[Pair]:
    """The first of each, then the second of each, and so on."""
    return [pair for pair in chain.from_iterable(zip_longest(*lists)) if pair]
