"""Experiments on the files that a server's tools write: overlapping calls, and what a kill leaves behind."""

import re
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace

from hookproof import CouldNotTest, NotExercised
from hookproof.diagnosis.crashes import last_words
from hookproof.engine.budget import Budget
from hookproof.engine.lab import Lab
from hookproof.hosts.mcp.client import Client
from hookproof_contracts.mcp.follow_ups import ServerFollowUp
from hookproof_contracts.mcp.probed_server import ProbedServer
from hookproof_contracts.mcp.restarts import Restarts, has_worked, restarts, working_calls
from hookproof_contracts.stored_state.damage import HANGS, Conduct, broken_ever_after, cut_short, stale_locks
from hookproof_contracts.stored_state.files import State
from hookproof_contracts.stored_state.footprint import Footprint, is_named_like_a_lock
from hookproof_contracts.stored_state.held_file import HeldFile
from hookproof_contracts.stored_state.lost_update import lost_update
from hookproof_contracts.stored_state.throwaway import may_be_state
from hookproof_contracts.stored_state.watching import Act, watching

_MOST_FILES = 3
_A_QUICK_CALL = 0.5  # seconds of the server's own time; one that takes longer is waiting for its turn
_NAMES_A_LOCK = r"""\.(lock|pid)["'`]"""
_UNREADABLE = re.compile(
    r"Unexpected end of JSON|in JSON at position|JSONDecodeError|: line \d+ column \d+ \(char"
)


@dataclass(frozen=True)
class Writer:
    tool: str
    path: str
    footprint: Footprint
    locks: list[str]


@dataclass(frozen=True)
class Fault:
    file: str
    tool: str
    how: str
    is_sure: bool = True


@dataclass
class Trials:
    """By kind, the first fault of each that was tried, or None."""

    found: dict[str, Fault | None] = field(default_factory=dict)
    stopped_by: CouldNotTest | None = None

    def of(self, kind: str, otherwise: str) -> list[Fault]:
        if kind not in self.found:
            raise self.stopped_by or NotExercised(otherwise)
        return [fault] if (fault := self.found[kind]) else []


@ServerFollowUp
def state_trials(subject: ProbedServer, lab: Lab, budget: Budget) -> Trials:
    written = [path for record in subject.opened for path in record.written]
    calls, trials = working_calls(subject), Trials()
    # A lock that is held from start to exit is gone by the end of the probe.
    if not any(map(may_be_state, written)) and not subject.places.find(_NAMES_A_LOCK):
        subject.require_all_calls()
        return trials
    with restarts(subject.server, calls, lab, budget) as bench:
        try:
            _try_all(bench, [tool for tool in calls if not subject.is_read_only(tool)], trials.found)
        except CouldNotTest as reason:
            trials.stopped_by = reason
    return trials


def _try_all(bench: Restarts, tools: list[str], found: dict[str, Fault | None]) -> None:
    with bench.started() as client:
        if not client.record.version:
            raise CouldNotTest("The server did not start again.")
        by_path = {writer.path: writer for writer in reversed([*_writers(bench, client, tools)])}
        writers = [*by_path.values()][::-1][:_MOST_FILES]
        held = {p: each for p, each in bench.files.save().items() if is_named_like_a_lock(p)}
        if writers:
            overlaps = (_overlap(bench, writer, client, client) for writer in writers)
            found["overlap"] = next(filter(None, overlaps), None)
            found["two servers"] = None if found["overlap"] else _beside_another(bench, writers, client)
    if in_place := [writer for writer in writers if writer.footprint.writes_in_place(writer.path)]:
        found["cut short"] = next((fault for writer in in_place for fault in _cut(bench, writer)), None)
    if held or any(writer.locks for writer in writers):
        found["lock"] = next(_locked_out(bench, writers, held), None)


def _writers(bench: Restarts, client: Client, tools: list[str]) -> Iterator[Writer]:
    """The first call makes the file and its folder. The second shows how a file that exists is written."""
    for tool in tools:
        footprints = []
        for _ in range(2):
            before = bench.files.save()
            with watching(bench.files.folders()) as accesses:
                exchange = bench.call(client, tool, bench.new_word())
            footprints.append(Footprint(accesses, before, bench.files.save()))
        first, second = footprints
        if exchange.response is None:
            return
        for path in sorted(second.changed & second.before.keys()) if has_worked(exchange) else ():
            if may_be_state(path) and second.text_of(path):
                yield Writer(tool, path, second, second.locks(first.passing))


def _overlap(bench: Restarts, writer: Writer, held: Client, other: Client) -> Fault | None:
    """The call of `held` is stopped as it reads the file, until that of `other` is done."""
    tool, path, start = writer.tool, writer.path, bench.files.save()
    if path not in start or not (reads := writer.footprint.unguarded_reads(path, writer.locks)):
        return None
    texts, others, own = [bench.text_of(path)], bench.new_word(), bench.new_word()
    for words in ([others, own], [own]):
        for word in words:
            bench.call(held if word == own else other, tool, word)
            texts.append(bench.text_of(path))
        bench.files.restore(start)
    with closing(HeldFile(bench.files, path, start[path], reads)) as file:
        first, patience = bench.begin(held, tool, own), held.line.patience(held.line.prompt)
        while not file.has_caught_the_run():
            if first.response or held.record.closed or not patience.lasts():
                return None
            held.rpc.wait(0.001, first)
        other.rpc.wait(_A_QUICK_CALL, second := bench.begin(other, tool, others))
    for client, exchange in ((held, first), (other, second)):
        client.rpc.wait(client.config.call_limit, exchange)
    at_first, after_other, in_turn, alone = texts
    lost = lost_update(at_first, after_other, in_turn, alone, bench.text_of(path))
    if lost and has_worked(first) and has_worked(second):
        return Fault(bench.shown(path), tool, lost.replace(others, "NAME"))
    return None


def _beside_another(bench: Restarts, writers: list[Writer], first: Client) -> Fault | None:
    with bench.started() as second:
        for writer in writers if second.record.version else ():
            fault = _overwrites(bench, writer, first, second) or _overlap(bench, writer, first, second)
            if fault:
                return fault
    return None


def _overwrites(bench: Restarts, writer: Writer, first: Client, second: Client) -> Fault | None:
    """It keeps the file's content in memory, and writes all of that each time."""
    kept = []
    for clients in ((first, first), (second, first)):
        words = [bench.new_word(), bench.new_word()]
        for client, word in zip(clients, words, strict=True):
            if not has_worked(bench.call(client, writer.tool, word)) or word not in bench.text_of(
                writer.path
            ):
                return None
        kept.append(words[0] in bench.text_of(writer.path))
    return Fault(bench.shown(writer.path), writer.tool, "") if kept == [True, False] else None


def _one_life(bench: Restarts, tools: list[str]) -> dict[str, str]:
    """By tool, what went wrong. The empty name stands for the start."""
    troubles, word = {}, bench.new_word()
    with bench.started() as client:
        for tool in tools if client.record.version else ():
            call = bench.call(client, tool, word)
            if not has_worked(call) or _UNREADABLE.search(call.text):
                troubles[tool] = call.text or (last_words(call.stderr) if client.record.closed else HANGS)
            if call.response is None:
                break
    if not client.record.version:
        troubles[""] = last_words(client.record.stderr) or client.record.closed or HANGS
    return {tool: bench.shown(said).replace(word, "NAME") for tool, said in troubles.items()}


def _after(bench: Restarts, damage: State) -> Fault | None:
    """What stays broken through two starts, and works once the damaged files are deleted."""
    lives: list[dict[str, str]] = []

    def live() -> Conduct:
        lives.append(_one_life(bench, [*bench.calls]))
        return Conduct(HANGS if HANGS in lives[-1].values() else "fails" if lives[-1] else None, False, False)

    if not broken_ever_after(bench.files, damage, [(Conduct(None, False, False), live)]):
        return None
    healthy = bench.files.save()
    for path in damage:
        bench.files.remove(path)
    anyway = _one_life(bench, [*bench.calls])
    bench.files.restore(healthy)
    for tool, said in lives[-1].items():
        if tool in lives[0] and tool not in anyway and "" not in anyway:
            return Fault(bench.shown(min(damage)), tool, said)
    return None


def _cut(bench: Restarts, writer: Writer) -> Iterator[Fault]:
    for how, damage in cut_short(writer.path, writer.footprint.after[writer.path]):
        if fault := _after(bench, damage):
            tells_the_file = writer.path.rpartition("/")[2] in fault.how
            yield replace(fault, file=f"`{fault.file}` {how}", is_sure=not tells_the_file)


def _locked_out(bench: Restarts, writers: list[Writer], held: State) -> Iterator[Fault]:
    long_ago = time.time_ns() - 7 * 24 * 3600 * 10**9
    aged = {
        path: replace(each, content=_aged(each.content), written_ns=long_ago) for path, each in held.items()
    }
    if aged and (fault := _after(bench, aged)):
        yield fault
    for writer in [writer for writer in writers if writer.locks][:1]:
        faults = [_after(bench, damage) for damage in stale_locks(writer.locks)]
        # What it writes into a lock is not known, so the one that was left is partly made up.
        is_plain = not any(Act.MODIFY in writer.footprint.acts_on(path) for path in writer.locks)
        if faults[0] and all(faults):
            yield replace(faults[0], is_sure=is_plain)


def _aged(content: bytes | None) -> bytes | None:
    """With each time in it set back by years."""
    return content and re.sub(
        rb"\b20\d\d(?=-\d\d-)", b"2017", re.sub(rb"\b1\d(?=\d{8}(\d{3})?\b)", b"15", content)
    )
