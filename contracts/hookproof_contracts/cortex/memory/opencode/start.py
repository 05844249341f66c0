"""Starting the server, and finding the program that does it."""

import re
from collections.abc import Iterator

from hookproof import Finding, NotExercised
from hookproof.fakes.binaries import FakeBinary
from hookproof.hosts.opencode.scenario import Open, OpenCodeWorld, Turn
from hookproof.hosts.opencode.trace import OpenCodeTrace
from hookproof_contracts.cortex.memory.opencode.evidence import (
    HEALTHY,
    PROGRAM,
    SERVER_DOWN,
    OpenCodeMemoryEvidence,
)
from hookproof_contracts.cortex.memory.opencode.suite import contract
from hookproof_contracts.cortex.names import SPECIFICATION
from hookproof_contracts.services.cases import playing
from hookproof_contracts.services.opencode import PROMPT, OpenCodeCase

_OTHER = FakeBinary("chosen-cortex", reads_stdin=False)
_STEPS = (Open(), Turn([PROMPT]))
_CHOSEN = OpenCodeCase(
    "CORTEX_BIN set, and another `cortex` on PATH",
    _STEPS,
    {"CORTEX_BIN": f"{{bin}}/{_OTHER.name}"},
    OpenCodeWorld(binaries=[PROGRAM, _OTHER]),
    is_down=True,
)
_NOT_ON_PATH = OpenCodeCase(
    "no `cortex` on PATH", _STEPS, world=OpenCodeWorld(binaries=[_OTHER]), is_down=True
)
_BAKED_IN = re.compile(r"""["'](/[^"'\n]*/[^"'/\n]*cortex[^"'/.\n]*)["']""")
_SPAWN = r"\bspawn\w*\(.*serve", r"""["' ]serve\b"""


def _servers(trace: OpenCodeTrace) -> list[str]:
    """The programs that were run with `serve`."""
    direct = [note["argv"] for note in trace.noted("spawn") if not note["inShell"]]
    seen = [argv[0] for argv in direct if argv[1:2] == ["serve"]]
    return seen or [call.argv[0] for call in trace.programs.calls if call.argv[1:2] == ("serve",)]


@contract(
    "cortex.opencode.auto-start",
    "The plugin runs `cortex serve` if the server is down, and never if it is up.",
    source=SPECIFICATION,
    prepare=playing(HEALTHY, SERVER_DOWN),
)
def auto_start(evidence: OpenCodeMemoryEvidence) -> Iterator[Finding]:
    if not _servers(evidence.played(SERVER_DOWN).trace):
        yield evidence.finding("With the server down, it is not started.", "run `cortex serve`", *_SPAWN)
    if _servers(evidence.played(HEALTHY).trace):
        yield evidence.finding("With the server up, a second one is started.", "ask /health first", *_SPAWN)


def _baked_in(evidence: OpenCodeMemoryEvidence) -> list[str]:
    return [path for script in evidence.plugin.scripts.values() for path in _BAKED_IN.findall(script.code)]


def _programs_wanted(evidence: OpenCodeMemoryEvidence) -> list[tuple[OpenCodeCase, str]]:
    if not _servers(evidence.played(SERVER_DOWN).trace):
        raise NotExercised("The plugin starts no server.")
    wanted, baked = [(_CHOSEN, _OTHER.name), (SERVER_DOWN, PROGRAM.name)], _baked_in(evidence)
    # That path is a real program, which must not serve on the user's own port.
    if baked and evidence.lab.sandboxes.is_confined and not evidence.host.toolchain.which(PROGRAM.name):
        wanted.append((_NOT_ON_PATH, baked[0]))
    return wanted


def _play_each_way(evidence: OpenCodeMemoryEvidence) -> Iterator[None]:
    evidence.start([SERVER_DOWN, _CHOSEN])
    yield
    evidence.start(case for case, _ in _programs_wanted(evidence))


@contract(
    "cortex.opencode.binary",
    "The program is CORTEX_BIN, else `cortex` on PATH, else the absolute path that setup wrote in.",
    source=SPECIFICATION,
    prepare=_play_each_way,
)
def binary(evidence: OpenCodeMemoryEvidence) -> Iterator[Finding]:
    baked = _baked_in(evidence)
    for case, wanted in _programs_wanted(evidence):
        trace = evidence.played(case).trace
        ran = [trace.masked(program).removeprefix("<scratch>/bin/") for program in _servers(trace)]
        if not ran or ran[0] not in (baked if case is _NOT_ON_PATH else [wanted]):
            message = f"With {case.name}, it runs {f'`{ran[0]}`' if ran else 'nothing'}, and not `{wanted}`."
            yield evidence.finding(message, "try the three in that order", "CORTEX_BIN", *_SPAWN)
