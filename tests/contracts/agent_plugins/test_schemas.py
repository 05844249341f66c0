"""Our schemas agree with the official ones, in the folder that AGENT_PLUGINS_SCHEMAS names."""

import json
import os
import random
from collections import Counter
from pathlib import Path

import pytest
import regress
from jsonschema import Draft202012Validator, ValidationError, validators

from cortex_ref.agent_plugins.schemas import MANIFEST_ID, MCP_ID, violations
from cortex_ref.agent_plugins.servers import shape_faults

BESIDE_THE_PROJECT = Path(__file__).parents[4] / "shared/facts/agent-plugins-schemas"
OFFICIAL = Path(os.environ.get("AGENT_PLUGINS_SCHEMAS") or BESIDE_THE_PROJECT) / "1.0.0"

ANYTHING = [None, True, 0, 1.5, "", "a", [], ["a"], [1], {}, {"a": "b"}, {"a": 1}, {"a": {}}]
PIECES = {
    "name": ["a", "z9", "a", "b", "-", ".", "A", "_", "\n", "é", "a" * 31],
    "cwd": ["./", ".", "/", "a", "${PLUGIN_ROOT}", "${PLUGIN_DATA}", "${PLUGIN_", "\n"],
}
LIKELY = {
    "$schema": [MANIFEST_ID, MCP_ID, MCP_ID.replace("1.0.0", "1.1.0")],
    "type": ["stdio", "streamable-http", "sse", "http"],
    "author": [{"name": "a", "email": "b", "url": "c"}, {"name": 1}, {"team": "a"}],
    "env": [{"A": "b"}, {"PLUGIN_ROOT": "a"}, {"PLUGIN_DATA": "a"}, {"plugin_root": "a"}],
}
MANIFEST_FIELDS = (
    "version description author homepage repository license keywords extensions name name $schema x"
)
ENTRY_FIELDS = "type command args env cwd cwd url headers x"


def changed(dice, sound, fields):
    value = dict(sound)
    for field in dice.choices(fields.split(), k=dice.choice((0, 1, 1, 1, 2))):
        if dice.random() < 0.1:
            value.pop(field, None)
        elif field in PIECES and dice.random() < 0.85:
            value[field] = "".join(dice.choices(PIECES[field], k=dice.randint(1, 4)))
        else:
            value[field] = dice.choice(dice.choice([LIKELY.get(field, ANYTHING), ANYTHING]))
    return value if dice.random() < 0.98 else dice.choice(ANYTHING)


def as_ecmascript(validator, pattern, instance, schema):
    """JSON Schema's dialect. Python's `$` would match before a last line end."""
    if isinstance(instance, str) and not regress.Regex(pattern, "u").find(instance):
        yield ValidationError(pattern)


def is_valid_config(value):
    return not violations("mcp", value) and not any(map(shape_faults, value["mcpServers"].values()))


@pytest.mark.skipif(
    not OFFICIAL.is_dir(), reason="the official schemas are absent; set AGENT_PLUGINS_SCHEMAS"
)
def test_ours_agree_with_the_official_schemas():
    validator = validators.extend(Draft202012Validator, {"pattern": as_ecmascript})
    manifests, configs = (
        validator(json.loads((OFFICIAL / f"{n}.schema.json").read_text())) for n in ("plugin", "mcp")
    )
    dice, verdicts = random.Random(7), Counter()
    for _ in range(2500):
        manifest = changed(dice, {"$schema": MANIFEST_ID, "name": "a"}, MANIFEST_FIELDS)
        sound = dice.choice(
            [{"type": "stdio", "command": "a"}] * 2
            + [{"type": t, "url": "a"} for t in ("sse", "streamable-http")]
        )
        config = {"$schema": MCP_ID, "mcpServers": {"a": changed(dice, sound, ENTRY_FIELDS)}}
        config = changed(dice, config, "$schema mcpServers x") if dice.random() < 0.2 else config

        ours = not violations("manifest", manifest)
        assert ours == manifests.is_valid(manifest), manifest
        verdicts["manifest", ours] += 1
        ours = is_valid_config(config)
        assert ours == configs.is_valid(config), config
        verdicts["config", ours] += 1
    assert len(verdicts) == 4 and min(verdicts.values()) > 500
