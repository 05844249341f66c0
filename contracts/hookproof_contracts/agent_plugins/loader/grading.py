"""Hold an adapter's reports to the cases. It may lack skills, or a transport, as the specification allows."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from hookproof import CouldNotTest, Finding, NotExercised
from hookproof.common.words import excerpt
from hookproof_contracts.agent_plugins.loader import entries, packages
from hookproof_contracts.agent_plugins.loader.case import SOUND_SERVERS, PackageCase
from hookproof_contracts.agent_plugins.loader.evidence import LoaderEvidence, LoaderReport, NoReport
from hookproof_contracts.agent_plugins.loader.suite import SUITE
from hookproof_contracts.agent_plugins.names import specified

_FORMAT = (
    "print one JSON report for the folder in the last argument, and exit 0; see docs/hosts/agent-plugins.md"
)
GROUPS: dict[str, tuple[str, Sequence[PackageCase]]] = {
    "manifest.accepts": ("A valid package loads, whatever its metadata says.", packages.ACCEPTED),
    "manifest.rejects": (
        "An invalid manifest rejects the package, and nothing of it loads.",
        packages.REJECTED,
    ),
    "manifest.reports": ("An unknown field is reported, and has no effect.", packages.REPORTED),
    "locations": ("A location of the wrong kind disables that type of component alone.", packages.LOCATIONS),
    "skills": ("Exactly the valid skills directly inside `skills/` load.", entries.SKILLS),
    "mcp.config": ("An invalid mcp.json disables MCP alone.", packages.CONFIGS),
    "mcp.entries": ("Exactly the valid servers load.", entries.SERVERS),
    "containment": (
        "A path that leads out of the package takes down the least that it can.",
        [*packages.ESCAPES, *entries.ESCAPES],
    ),
    "odd-files": (
        "Pipes, loops of links and deep nesting neither hang nor crash the loader.",
        [*packages.ODD_FILES, *entries.ODD_FILES],
    ),
}


@SUITE.contract(
    "agent-loader.baseline",
    "The adapter prints its report, and loads skills or MCP servers from a plain package.",
    source=specified("7.2.1", "11.1"),
    prepare=lambda loader: loader.run(packages.BASELINE),
)
def baseline(loader: LoaderEvidence) -> Iterator[Finding]:
    try:
        answer = loader.run(packages.BASELINE).result()
    except NoReport as missing:
        yield Finding(f"With a plain package, the adapter {missing}.", fix=_FORMAT)
        return
    if not _works(answer):
        message = "With a plain package, the loader rejects it, or loads neither its skill nor its servers."
        yield Finding(message, fix="support at least one type of component (§11.1)")
    elif len(answer.servers) == 1:
        message = "The loader supports only one of stdio and Streamable HTTP (§7.2.1)."
        yield Finding(message, fix="support both", status="warn")


def _works(answer: LoaderReport) -> bool:
    return not answer.is_rejected and bool("sound" in answer.skills or answer.servers & SOUND_SERVERS.keys())


def _abilities(loader: LoaderEvidence) -> set[str]:
    """`skills`, and the transports that it supports."""
    with suppress(NoReport):
        if _works(answer := loader.run(packages.BASELINE).result()):
            transports = {entry["type"] for name, entry in SOUND_SERVERS.items() if name in answer.servers}
            return transports | ({"skills"} if "sound" in answer.skills else set())
    raise CouldNotTest("The adapter fails agent-loader.baseline.")


def _differences(case: PackageCase, answer: LoaderReport, able: set[str]) -> Iterator[tuple[str, bool]]:
    """Each completes "The loader ...", and says whether it is only a doubt."""
    if answer.is_rejected != case.is_rejected:
        yield f"{'accepts' if case.is_rejected else 'rejects'} the package, and must not", False
        return
    skills = set(case.skills) if "skills" in able else set()
    servers = {name for name, entry in case.servers.items() if entry["type"] in able}
    for kind, due, loaded in (("skill", skills, answer.skills), ("server", servers, answer.servers)):
        if loaded - due:
            yield f"loads the {kind} {_listed(loaded - due)}, and must not", False
        if due - loaded:
            yield f"does not load the {kind} {_listed(due - loaded)}, and must", False
    if unreported := set(case.reported) - answer.reported:
        yield f"does not report the field {_listed(unreported)}, and must", False
    loads = {*(f"skills/{name}" for name in answer.skills), *(f"mcp.json#{name}" for name in answer.servers)}
    due = {
        what
        for what in case.skipped
        if ("skills" in able if what.startswith("skills") else able - {"skills"})
    }
    if unsaid := due - answer.skipped - loads:
        yield f"does not say that it skipped {_listed(unsaid)}, and should", True


def _listed(names: set[str]) -> str:
    return excerpt(", ".join(f"`{name}`" for name in sorted(names)), 600)


def _require_support(id: str, able: set[str]) -> None:
    if (id == "skills" and "skills" not in able) or (id.startswith("mcp.") and able == {"skills"}):
        raise NotExercised("The loader does not support this type of component.")


def _register(id: str, rule: str, cases: Sequence[PackageCase]) -> None:
    def prepare(loader: LoaderEvidence) -> None:
        _require_support(id, _abilities(loader))
        for case in cases:
            loader.run(case)

    source = specified(*sorted({case.section for case in cases}))

    @SUITE.contract(f"agent-loader.{id}", rule, source=source, prepare=prepare)
    def judge(loader: LoaderEvidence) -> Iterator[Finding]:
        _require_support(id, able := _abilities(loader))
        for case in cases:
            try:
                differences = list(_differences(case, loader.run(case).result(), able))
            except NoReport as missing:
                yield Finding(f"With {case.name}, the adapter {missing}.", fix=_FORMAT)
                continue
            for words, is_doubt in differences:
                fix = "name it in `skipped`" if is_doubt else f"make the loader keep this rule: {rule}"
                message = f"With {case.name}, the loader {words} (§{case.section})."
                yield Finding(message, fix=fix, status="warn" if is_doubt else None)


for _id, (_rule, _cases) in GROUPS.items():
    _register(_id, _rule, _cases)
