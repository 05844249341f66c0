"""A server's files survive overlapping calls, a second server, and a kill."""

from collections.abc import Iterator

from hookproof import Finding
from hookproof.common.words import excerpt
from hookproof_contracts.mcp.evidence import each_server
from hookproof_contracts.mcp.locations import naming
from hookproof_contracts.mcp.probed_server import ProbedServer
from hookproof_contracts.mcp.state_trials import Fault, state_trials
from hookproof_contracts.mcp.suite import contract
from hookproof_contracts.stored_state.damage import HANGS

_SOURCE = "Faults that authors report. Fault kind: state-damage."
_NO_FILE = "No tool was seen to change a text file."


def _what_breaks(fault: Fault) -> str:
    what = f"each call of `{fault.tool}`" if fault.tool else "each start"
    return f"{what} hangs." if fault.how == HANGS else f"{what} fails: {excerpt(fault.how)}"


@contract(
    "mcp.state.lost-update",
    "Two calls that overlap both keep their changes.",
    source=_SOURCE,
    prepare=state_trials.play,
)
@each_server
def lost_update(subject: ProbedServer) -> Iterator[Finding]:
    for fault in state_trials.of(subject).of("overlap", _NO_FILE):
        message = (
            f"loses a change when two calls of `{fault.tool}` overlap. Both read `{fault.file}` "
            f"before either writes it, and both report success, but {fault.how}."
        )
        fix = "let one call at a time read, change and write the file"
        yield subject.finding(message, fix, *naming(fault.file))


@contract(
    "mcp.state.two-servers",
    "Two sessions, each with a server of its own, both keep their changes.",
    source=_SOURCE,
    level="warn",
    prepare=state_trials.play,
)
@each_server
def two_servers(subject: ProbedServer) -> Iterator[Finding]:
    for fault in state_trials.of(subject).of("two servers", _NO_FILE):
        how = (
            f"If the other writes between this one's read and its write, {fault.how}."
            if fault.how
            else "It writes what it has in memory, and so erases all that the other has added."
        )
        message = (
            f"loses changes of `{fault.tool}` when a second session's server uses `{fault.file}` too. {how}"
        )
        fix = "hold a lock that other processes see, and read the file again under it; or use SQLite"
        yield subject.finding(message, fix, *naming(fault.file))


@contract(
    "mcp.state.cut-short",
    "A state file that a kill leaves cut short does not break the server for good.",
    source=_SOURCE,
    prepare=state_trials.play,
)
@each_server
def cut_short(subject: ProbedServer) -> Iterator[Finding]:
    for fault in state_trials.of(subject).of("cut short", "No tool was seen to rewrite a file in place."):
        message = f"writes in place, so a kill can leave {fault.file}. From then on, {_what_breaks(fault)}"
        fix = "write a temporary file and rename it, and set aside a file that cannot be read"
        near = naming(fault.file.split("`")[1])
        yield subject.finding(message, fix, *near, status=None if fault.is_sure else "warn")


@contract(
    "mcp.state.stale-lock",
    "A lock that a killed server leaves behind does not shut out the next one.",
    source=_SOURCE,
    prepare=state_trials.play,
)
@each_server
def stale_lock(subject: ProbedServer) -> Iterator[Finding]:
    for fault in state_trials.of(subject).of("lock", "The server was not seen to make a lock."):
        message = (
            f"leaves the lock `{fault.file}` behind if it is killed. Even a week later, {_what_breaks(fault)}"
        )
        fix = "break a lock that is old or whose process is gone, or use flock"
        yield subject.finding(message, fix, *naming(fault.file), status=None if fault.is_sure else "warn")
