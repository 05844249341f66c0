"""A native library keeps to ABI 1."""

from collections.abc import Iterator
from contextlib import suppress

from cortex_ref.memory.errors import CortexError
from cortex_ref.sdk.input_schema import schema_problem
from hookproof import CouldNotTest, Finding, NotExercised
from hookproof.model.results import Status
from hookproof_contracts.cortex.sdk import preparation
from hookproof_contracts.cortex.sdk.evidence import SdkEvidence
from hookproof_contracts.cortex.sdk.gathering.loading import UNKNOWN_TOOL
from hookproof_contracts.cortex.sdk.gathering.sandboxed_host import CRASH, HANG
from hookproof_contracts.cortex.sdk.gathering.verdicts import RESULT
from hookproof_contracts.cortex.sdk.judging import findings_on
from hookproof_contracts.cortex.sdk.names import README
from hookproof_contracts.cortex.sdk.suite import contract

_ABI = f"{README}: Native ABI Manifest, and the ABI as that crate defines it."
_OF_THIS_MACHINE = ("cannot open shared object file", "GLIBC", "wrong ELF class", "incompatible architecture")


def _finding(evidence: SdkEvidence, message: str, fix: str, status: Status | None = None) -> Finding:
    return evidence.finding(("native", "library"), message, fix, status)


def _step(evidence: SdkEvidence, step: str, occasion: str, fix: str) -> Iterator[Finding]:
    if (reply := evidence.loading.at(step)).fault:
        yield _finding(evidence, f"{occasion}, {reply.message}.", fix)


@contract(
    "sdk.native.symbol",
    "The library loads, and exports `cortex_plugin_init`.",
    source=_ABI,
    prepare=preparation.library,
)
def symbol(evidence: SdkEvidence) -> Iterator[Finding]:
    if evidence.manifest.is_native and isinstance(evidence.staged, CortexError):
        yield _finding(evidence, f"There is no library: {evidence.staged}.", "build it, or correct `library`")
    elif any(sign in (message := evidence.loading.at("symbol").message) for sign in _OF_THIS_MACHINE):
        fix = "install what it links to, or build it for this machine"
        yield _finding(evidence, f"On this machine, {message}.", fix, "blocked")
    else:
        fix = "build a shared library that exports it, with `cortex_sdk::export_plugin!` or cortex_plugin.h"
        yield from _step(evidence, "symbol", "On loading", fix)


@contract(
    "sdk.native.version",
    "`cortex_plugin_init` returns 0 and a table of ABI version 1.",
    source=_ABI,
    prepare=preparation.library,
)
def version(evidence: SdkEvidence) -> Iterator[Finding]:
    yield from _step(
        evidence, "version", "On initialising", "set the table's `abi_version` to 1, and return 0"
    )
    if (other := evidence.loading.replies.get("another version")) and other.fault != "version":
        message = "`cortex_plugin_init` does not refuse a host of ABI 2, whose table may differ."
        yield _finding(evidence, message, "return -2 unless the host's `abi_version` is 1", "warn")


@contract(
    "sdk.native.table",
    "The table has a state and all six functions.",
    source=_ABI,
    prepare=preparation.library,
)
def table(evidence: SdkEvidence) -> Iterator[Finding]:
    yield from _step(
        evidence, "table", "After `cortex_plugin_init`", "fill in every member, the state included"
    )


@contract(
    "sdk.native.descriptors",
    "The plugin's info and each tool's descriptor are whole, with a name of its own and a valid schema.",
    source=_ABI,
    prepare=preparation.library,
)
def descriptors(evidence: SdkEvidence) -> Iterator[Finding]:
    fix = "return the JSON that cortex_plugin.h describes, in memory that `buffer_free` can free"
    yield from _step(evidence, "descriptors", "On listing the tools", fix)
    loading = evidence.loading
    beyond, names = loading.at("beyond"), [tool.name for tool in loading.tools]
    for index, tool in enumerate(loading.tools):
        if not tool.name.strip() or tool.name in names[:index]:
            yield _finding(evidence, f"Tool {index} cannot be told by its name, {tool.name!r}.", "rename it")
        if flaw := schema_problem(tool.input_schema):
            yield _finding(
                evidence, f"The `input_schema` of `{tool.name}` {flaw}.", "give a JSON Schema object"
            )
    if not names:
        yield _finding(evidence, "The library has no tools.", "return their number from `tool_count`", "warn")
    if loading.name != evidence.manifest.name:
        message = f"The library calls itself `{loading.name}`, and the manifest `{evidence.manifest.name}`."
        yield _finding(evidence, message, "use one name", "warn")
    if not beyond.message.endswith("is empty"):
        message = f"For an index out of range, {beyond.message or 'a descriptor is returned'}."
        yield _finding(evidence, message, "return an empty buffer", "warn")


@contract(
    "sdk.native.result",
    "Each result has `output`, `media` and `is_error`, in UTF-8 JSON.",
    source=_ABI,
    prepare=preparation.native_calls,
)
def result(evidence: SdkEvidence) -> Iterator[Finding]:
    evidence.loading.at("drop")
    yield from findings_on(evidence, RESULT)


@contract(
    "sdk.native.unknown-tool",
    "An unknown tool's name gives a result with `is_error`.",
    source=_ABI,
    prepare=preparation.library,
)
def unknown_tool(evidence: SdkEvidence) -> Iterator[Finding]:
    occasion, fix = (
        f"Asked for `{UNKNOWN_TOOL}`",
        'return {"output": "unknown tool", "media": [], "is_error": true}',
    )
    yield from _step(evidence, "unknown-tool", occasion, fix)
    if not (reply := evidence.loading.at("unknown-tool")).fault and not reply.value["is_error"]:
        yield _finding(evidence, f"{occasion}, the library reports success.", fix)


@contract(
    "sdk.native.concurrent",
    "A tool answers calls from several threads as it answers one.",
    source=_ABI,
    prepare=preparation.native_calls,
)
def concurrent(evidence: SdkEvidence) -> Iterator[Finding]:
    evidence.loading.at("drop")
    raced = [(trial.tool.name, trial.together) for trial in evidence.trials if trial.together]
    if not raced:
        raise CouldNotTest("No tool answers even one call.")
    fix = "keep nothing of a call in static or shared memory, or guard it with a lock"
    for name, reply in raced:
        occasion = f"When `{name}` is called from 8 threads at once"
        if reply.fault:
            yield _finding(evidence, f"{occasion}, {reply.message}.", fix, "skip" if reply.hosts else None)
        elif reply.value:
            yield _finding(evidence, "{}, it answers {!r} as {!r}.".format(occasion, *reply.value), fix)


@contract(
    "sdk.native.drop",
    "`plugin_drop` returns, before any call and after some.",
    source=_ABI,
    prepare=lambda evidence: evidence.loading.at("drop").fault or evidence.trials,
)
def drop(evidence: SdkEvidence) -> Iterator[Finding]:
    reply = evidence.loading.at("drop")
    with suppress(NotExercised):
        reply = evidence.drop_after_calls if not reply.fault and evidence.trials else reply
    if reply.fault in (CRASH, HANG):
        fix = "free only what `cortex_plugin_init` allocated, and only once"
        yield _finding(evidence, f"On `plugin_drop`, {reply.message}.", fix)
