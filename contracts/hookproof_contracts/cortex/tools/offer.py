"""Which tools each profile and mode offers, and what they take."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace

from hookproof import Finding
from hookproof.hosts.mcp.record import member
from hookproof_contracts.cortex.tools.catalogue import (
    GOVERNANCE,
    HYBRID,
    SERVER,
    SNAPSHOT_ROOT,
    schemas,
    tools_of,
)
from hookproof_contracts.cortex.tools.evidence import (
    EACH_MODE,
    EACH_SETTING,
    SOURCE,
    SettingReplies,
    ToolsEvidence,
)
from hookproof_contracts.cortex.tools.suite import SUITE

_WITH_SCHEMAS = [setting for setting in EACH_MODE if setting.mode != HYBRID]


def _listed(names: Iterable[object]) -> str:
    return ", ".join(sorted(f"`{name}`" for name in names))


@SUITE.contract(
    "cortex.tools.profiles",
    "The profiles have exactly their 22, 11 and 5 tools, and server mode adds the four governance tools.",
    source=SOURCE,
    prepare=lambda evidence: evidence.start(EACH_SETTING),
)
def profiles(evidence: ToolsEvidence) -> Iterator[Finding]:
    def judge(replies: SettingReplies) -> Iterator[Finding]:
        setting = replies.setting
        # Upstream's server mode has a catalogue of its own, of which only these four are specified.
        is_open = setting.mode == SERVER and not evidence.is_reference
        wanted = GOVERNANCE if is_open else tools_of(setting.profile, setting.mode)
        if missing := wanted - set(replies.tools):
            yield Finding(f"In {setting}, the server lacks {_listed(missing)}.", fix="offer each tool there")
        if (extra := set(replies.tools) - wanted) and not is_open:
            yield Finding(f"In {setting}, the server also offers {_listed(extra)}.", fix="offer it elsewhere")

    return evidence.judged(EACH_SETTING, judge)


@SUITE.contract(
    "cortex.tools.arguments",
    "Each tool takes every argument that a protocol may name, and requires no other than those specified.",
    source=SOURCE,
    prepare=lambda evidence: evidence.start(_WITH_SCHEMAS),
)
def arguments(evidence: ToolsEvidence) -> Iterator[Finding]:
    def judge(replies: SettingReplies) -> Iterator[Finding]:
        specified = schemas(replies.setting.mode)
        for name in sorted(specified.keys() & replies.tools.keys()):
            schema, wanted = member(replies.tools[name], "inputSchema"), specified[name]
            required = schema["required"] if isinstance(schema.get("required"), list) else []
            if missing := wanted["properties"].keys() - member(schema, "properties").keys():
                message = f"In {replies.setting}, `{name}` does not take {_listed(missing)}."
                yield Finding(message, fix="add it to the tool's schema, under that name")
            if more := [each for each in required if each not in wanted.get("required", [])]:
                message = f"In {replies.setting}, `{name}` requires {_listed(more)}."
                yield Finding(message, fix="make it optional: a protocol does not say to pass it")

    return evidence.judged(_WITH_SCHEMAS, judge)


@SUITE.contract(
    "cortex.tools.snapshot",
    "The tool lists, descriptions and schemas equal their snapshots.",
    source="The files in __snapshots__/cortex-memory/.",
    prepare=lambda evidence: evidence.start(EACH_SETTING),
)
def snapshot(evidence: ToolsEvidence) -> Iterator[Finding]:
    from hookproof.engine import snapshots  # syrupy imports pytest

    root = SNAPSHOT_ROOT if evidence.is_reference else evidence.target.root

    def judge(replies: SettingReplies) -> Iterator[Finding]:
        mode, profile = replies.setting
        texts = {f"tools-{mode}-{profile}": "\n".join(sorted(replies.tools))}
        if replies.setting in _WITH_SCHEMAS:
            texts[f"tool-schemas-{mode}"] = json.dumps(replies.tools, indent=1, sort_keys=True)
        for name, text in texts.items():
            found = snapshots.compare(
                root, SUITE.name, name, snapshots.normalised(text), update=evidence.lab.update_snapshots
            )
            if found:
                yield replace(found, file=str(root / str(found.file))) if evidence.is_reference else found

    return evidence.judged(EACH_SETTING, judge)
