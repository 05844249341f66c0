"""A native library keeps to ABI 1."""

from collections.abc import Iterator
from contextlib import suppress

from cortex_ref.memory.errors import CortexError
from cortex_ref.sdk.schemas import flaw_in
from hookproof import Finding, NotExercised
from hookproof.core.results import Status
from hookproof_contracts.cortex_sdk.evidence.hosted import CRASH, HANG
from hookproof_contracts.cortex_sdk.evidence.loading import UNKNOWN_TOOL
from hookproof_contracts.cortex_sdk.evidence.study import Study
from hookproof_contracts.cortex_sdk.evidence.verdicts import RESULT
from hookproof_contracts.cortex_sdk.judging import findings_on
from hookproof_contracts.cortex_sdk.suite import README, contract

_ABI = f"{README}: Native ABI Manifest, and the ABI as that crate defines it."
_OF_THIS_MACHINE = ("cannot open shared object file", "GLIBC", "wrong ELF class", "incompatible architecture")


def _finding(study: Study, message: str, fix: str, status: Status | None = None) -> Finding:
    return study.finding(("native", "library"), message, fix, status)


def _step(study: Study, step: str, occasion: str, fix: str) -> Iterator[Finding]:
    if (reply := study.loading.at(step)).fault:
        yield _finding(study, f"{occasion}, {reply.message}.", fix)


@contract("sdk.native.symbol", "The library loads, and exports `cortex_plugin_init`.", source=_ABI)
def symbol(study: Study) -> Iterator[Finding]:
    if study.manifest.is_native and isinstance(study.staged, CortexError):
        yield _finding(study, f"There is no library: {study.staged}.", "build it, or correct `library`")
    elif any(sign in (message := study.loading.at("symbol").message) for sign in _OF_THIS_MACHINE):
        fix = "install what it links to, or build it for this machine"
        yield _finding(study, f"On this machine, {message}.", fix, "blocked")
    else:
        fix = "build a shared library that exports it, with `cortex_sdk::export_plugin!` or cortex_plugin.h"
        yield from _step(study, "symbol", "On loading", fix)


@contract("sdk.native.version", "`cortex_plugin_init` returns 0 and a table of ABI version 1.", source=_ABI)
def version(study: Study) -> Iterator[Finding]:
    yield from _step(study, "version", "On initialising", "set the table's `abi_version` to 1, and return 0")
    if (other := study.loading.replies.get("another version")) and other.fault != "version":
        message = "`cortex_plugin_init` does not refuse a host of ABI 2, whose table may differ."
        yield _finding(study, message, "return -2 unless the host's `abi_version` is 1", "warn")


@contract("sdk.native.table", "The table has a state and all six functions.", source=_ABI)
def table(study: Study) -> Iterator[Finding]:
    yield from _step(study, "table", "After `cortex_plugin_init`", "fill in every member, the state included")


@contract(
    "sdk.native.descriptors",
    "The plugin's info and each tool's descriptor are whole, with a name of its own and a valid schema.",
    source=_ABI,
)
def descriptors(study: Study) -> Iterator[Finding]:
    fix = "return the JSON that cortex_plugin.h describes, in memory that `buffer_free` can free"
    yield from _step(study, "descriptors", "On listing the tools", fix)
    loading = study.loading
    beyond, names = loading.at("beyond"), [tool.name for tool in loading.tools]
    for index, tool in enumerate(loading.tools):
        if not tool.name.strip() or tool.name in names[:index]:
            yield _finding(study, f"Tool {index} cannot be told by its name, {tool.name!r}.", "rename it")
        if flaw := flaw_in(tool.input_schema):
            yield _finding(study, f"The `input_schema` of `{tool.name}` {flaw}.", "give a JSON Schema object")
    if not names:
        yield _finding(study, "The library has no tools.", "return their number from `tool_count`", "warn")
    if loading.name != study.manifest.name:
        message = f"The library calls itself `{loading.name}`, and the manifest `{study.manifest.name}`."
        yield _finding(study, message, "use one name", "warn")
    if not beyond.message.endswith("is empty"):
        message = f"For an index out of range, {beyond.message or 'a descriptor is returned'}."
        yield _finding(study, message, "return an empty buffer", "warn")


@contract(
    "sdk.native.result", "Each result has `output`, `media` and `is_error`, in UTF-8 JSON.", source=_ABI
)
def result(study: Study) -> Iterator[Finding]:
    study.loading.at("drop")
    yield from findings_on(study, RESULT)


@contract("sdk.native.unknown-tool", "An unknown tool's name gives a result with `is_error`.", source=_ABI)
def unknown_tool(study: Study) -> Iterator[Finding]:
    occasion, fix = (
        f"Asked for `{UNKNOWN_TOOL}`",
        'return {"output": "unknown tool", "media": [], "is_error": true}',
    )
    yield from _step(study, "unknown-tool", occasion, fix)
    if not (reply := study.loading.at("unknown-tool")).fault and not reply.value["is_error"]:
        yield _finding(study, f"{occasion}, the library reports success.", fix)


@contract(
    "sdk.native.concurrent", "A tool answers calls from several threads as it answers one.", source=_ABI
)
def concurrent(study: Study) -> Iterator[Finding]:
    study.loading.at("drop")
    raced = [(trial.tool.name, trial.together) for trial in study.trials if trial.together]
    if not raced:
        raise NotExercised("No tool answers even one call.")
    fix = "keep nothing of a call in static or shared memory, or guard it with a lock"
    for name, reply in raced:
        occasion = f"When `{name}` is called from 8 threads at once"
        if reply.fault:
            yield _finding(study, f"{occasion}, {reply.message}.", fix, "skip" if reply.hosts else None)
        elif reply.value:
            yield _finding(study, "{}, it answers {!r} as {!r}.".format(occasion, *reply.value), fix)


@contract("sdk.native.drop", "`plugin_drop` returns, before any call and after some.", source=_ABI)
def drop(study: Study) -> Iterator[Finding]:
    reply = study.loading.at("drop")
    with suppress(NotExercised):
        reply = study.drop_after_calls if not reply.fault and study.trials else reply
    if reply.fault in (CRASH, HANG):
        fix = "free only what `cortex_plugin_init` allocated, and only once"
        yield _finding(study, f"On `plugin_drop`, {reply.message}.", fix)
