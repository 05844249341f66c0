"""Where Cortex itself breaks its README. The reference keeps the promise, so these only warn."""

from collections.abc import Callable, Iterator

from cortex_ref.sdk.archive import open_archive
from cortex_ref.sdk.assets import FOLDERS, inside
from cortex_ref.sdk.protocol import ending
from hookproof import CouldNotTest, Finding, NotExercised
from hookproof.model.suite import Judge
from hookproof_contracts.cortex.sdk import preparation
from hookproof_contracts.cortex.sdk.evidence import SdkEvidence
from hookproof_contracts.cortex.sdk.judging import process_tools
from hookproof_contracts.cortex.sdk.names import MANIFEST, UPSTREAM
from hookproof_contracts.cortex.sdk.suite import contract

_PIPE_BYTES = 65_536


def _upstream(
    name: str, rule: str, prepare: Callable[[SdkEvidence], object]
) -> Callable[[Judge[SdkEvidence]], Judge[SdkEvidence]]:
    return contract(f"sdk.upstream.{name}", rule, source=f"{UPSTREAM}.", level="warn", prepare=prepare)


@_upstream(
    "assets",
    "Each command and library lies where upstream's installer copies it.",
    prepare=preparation.manifest,
)
def assets(evidence: SdkEvidence) -> Iterator[Finding]:
    manifest = evidence.manifest
    declared = {tool.command: evidence.place_of(tool, "command") for tool in manifest.process_tools}
    for path, at in (
        {manifest.native.library: ("native", "library")} if manifest.is_native else declared
    ).items():
        if (name := inside(path)) and name.partition("/")[0] not in FOLDERS:
            message = (
                f"Upstream does not install {name}: it reports success, and the plugin then fails to load."
            )
            yield evidence.finding(at, message, f"move it to lib/{name.rpartition('/')[2]}")


@_upstream("trust", "A native plugin declares the trust that upstream demands.", prepare=preparation.manifest)
def trust(evidence: SdkEvidence) -> Iterator[Finding]:
    if not evidence.manifest.is_native:
        raise NotExercised("The plugin has no native library.")
    if not evidence.manifest.trust:
        message = "Upstream refuses a native plugin that declares no `trust`."
        yield evidence.finding(
            ("native", "isolation"), message, 'write trust = "trusted_native" above the first table'
        )


@_upstream("media", "No process tool returns media, which upstream drops.", prepare=preparation.process_calls)
def media(evidence: SdkEvidence) -> Iterator[Finding]:
    process_tools(evidence)
    for trial in (trial for trial in evidence.trials if any(done.media for done in trial.calls)):
        message = f"`{trial.tool.name}` returns `media`, which upstream reads only from native plugins."
        yield evidence.finding(
            evidence.place_of(trial.tool, "command"), message, "name the file in `output` too"
        )


@_upstream(
    "callbacks",
    "No native tool counts on progress or observer calls, which do not cross the ABI.",
    prepare=preparation.library,
)
def callbacks(evidence: SdkEvidence) -> Iterator[Finding]:
    evidence.loading.at("drop")
    for tool in evidence.loading.tools:
        if tool.capabilities.emits_progress or tool.capabilities.emits_observer_text:
            message = f"`{tool.name}` says that it emits progress or observer text, and no host will get any."
            yield evidence.finding(evidence.place_of(tool), message, "put what matters in `output`")


@_upstream(
    "pipes",
    "A process tool uses its pipes in a way that does not stall upstream.",
    prepare=preparation.process_calls,
)
def pipes(evidence: SdkEvidence) -> Iterator[Finding]:
    process_tools(evidence)
    for trial in evidence.trials:
        tool, calls = trial.tool, [done for done in trial.valid if done.worked]
        if tool.timeout_secs and (done := next((c for c in calls if c.longest_stream > _PIPE_BYTES), None)):
            message = (
                f"Given {done.case.label}, `{tool.name}` writes {done.longest_stream:,} bytes. With a "
                f"timeout set, upstream reads no more than {_PIPE_BYTES:,}, and reports a timeout."
            )
            fix = "write less, or bound the input with `maxLength`"
            yield evidence.finding(evidence.place_of(tool, "timeout_secs"), message, fix)
        at = evidence.place_of(tool, "command")
        if any(done.refused_request and done.case.is_large for done in calls):
            message = (
                f"`{tool.name}` exits before it has read a large request, which upstream counts as a failure."
            )
            yield evidence.finding(at, message, "read stdin to its end")
        if any(done.held_output for done in calls):
            message = (
                f"`{tool.name}` leaves a process that holds its output open, and upstream waits for that."
            )
            yield evidence.finding(at, message, "start it with >/dev/null 2>&1")


@_upstream(
    "memory",
    "A process tool starts when `max_memory_bytes` limits its address space, as upstream's does.",
    prepare=preparation.process_calls,
)
def memory(evidence: SdkEvidence) -> Iterator[Finding]:
    process_tools(evidence)
    limited = [(trial.tool, trial.in_address_space) for trial in evidence.trials if trial.in_address_space]
    if not any(tool.max_memory_bytes for tool in evidence.manifest.process_tools):
        raise NotExercised("No tool has a memory limit.")
    if not limited:
        raise CouldNotTest("No tool with a memory limit answered, or this is not Linux.")
    for tool, done in limited:
        if done.exit or done.fault:
            message = (
                f"Upstream limits address space, not memory in use. Under that limit `{tool.name}` "
                f"{ending(done.exit) if done.exit else 'gives no answer'}."
            )
            fix = "remove `max_memory_bytes`, or raise it; Node and Go reserve gigabytes"
            yield evidence.finding(evidence.place_of(tool, "max_memory_bytes"), message, fix)


@_upstream(
    "archive",
    "An archive is signed, and names its manifest as upstream expects.",
    prepare=preparation.manifest,
)
def archive(evidence: SdkEvidence) -> Iterator[Finding]:
    if not evidence.archive:
        raise NotExercised("A folder is installed without a signature.")
    if not evidence.manifest.package.signature:
        message = "The archive is not signed, and from 1.5.6 upstream refuses such a one."
        yield Finding(
            message, evidence.archive.name, fix="sign it with upstream's tools, or install the folder"
        )
    with open_archive(evidence.archive) as opened:
        if (name := opened.files[MANIFEST].name) != MANIFEST:
            message = f"Upstream does not find a manifest whose entry is named {name}."
            yield Finding(message, evidence.archive.name, fix="pack it with `cortex-ref plugin pack`")
