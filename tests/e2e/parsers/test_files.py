"""Whatever is in a plugin's files, a check ends in a report or a usage error.

This reaches manifests, hooks.json, frontmatter, hookproof.toml and every contract that runs nothing.
"""

import random
from contextlib import suppress

import pytest

from hookproof import Blocked, UsageError, check
from hookproof.engine.lab import Lab
from hookproof.report.json import render_json
from hookproof.sandbox.sandboxes import Sandboxes
from hookproof_fixtures.broken import examples
from mutation import as_bytes, each_depth, given_to_a_parser, mutated
from support import plugin_with

FAMILIES = ("claude_code", "opencode", "agent_plugin", "prism", "cortex_sdk", "cortex_sdk_native", "mcp")
DATA = (".json", ".jsonc", ".toml", ".md")


@pytest.fixture(autouse=True)
def nothing_runs(monkeypatch):
    def refuse(*_):
        raise Blocked("Nothing is run in this test.", "")

    monkeypatch.setattr(Sandboxes, "_start", refuse)
    monkeypatch.setattr(Lab, "each_target", lambda _, work, items: [*map(work, items)])


@each_depth
@pytest.mark.parametrize("family", FAMILIES)
def test_a_damaged_file_gives_a_report_or_a_usage_error(family, depth, tmp_path):
    chance, reports = random.Random(0), 0
    for number in range(20 * depth):
        example = chance.choice(examples(family))
        root, files = example.write(tmp_path / str(number), fixed=False), example.contents(fixed=False)
        name = chance.choices([*files], [3 if name.endswith(DATA) else 1 for name in files])[0]
        (root / name).write_bytes(as_bytes(text := mutated(files[name], chance, [*files.values()])))
        with given_to_a_parser(f"{name}: {text}"), suppress(UsageError):
            reports += bool(render_json(check([root], jobs=1)))
    assert reports


def hook(**spec):
    matcher = spec.pop("matcher", "Bash")
    return {"PreToolUse": [{"matcher": matcher, "hooks": [{"type": "command", "command": ":", **spec}]}]}


def skill(frontmatter):
    return {"skills/a/SKILL.md": f"---\n{frontmatter}\n---\n"}


def script(text):
    return {"Stop": 'bash "$CLAUDE_PLUGIN_ROOT/a.sh"'}, {"a.sh": text}


ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9))
WORST = {
    "a matcher that fills the memory": (hook(matcher="((.*)*)*!"), {}),
    "a matcher of 30,000 branches": (hook(matcher="a.|" * 30_000), {}),
    "a billion values": (hook(), skill(ALIASES + "hooks: *a9")),
    "a value inside itself": (hook(), skill("hooks: &a {Stop: [{hooks: [*a]}]}")),
    **{f"a wrong {tag}": (hook(), skill(f"a: !!{tag} ''")) for tag in ("bool", "int", "timestamp")},
    "a deep setting": (hook(), {"hookproof.toml": f"a = {'[' * 2000}"}),
    "a long number": (hook(), {"hookproof.toml": f"hook_limit = {'9' * 5000}"}),
    "a long word": script(f"echo {'a' * 100_000}"),
    "a long blank": script("a" + " " * 100_000 + "\n" * 100_000),
    "a deep command": script("a=" + '"$(a ' * 1500 + ')"' * 1500),
    "many wrappers": script("env " * 3000 + "a"),
}


@pytest.mark.parametrize("name", WORST)
def test_a_file_of_the_worst_kind_gives_a_report_or_a_usage_error(name, tmp_path):
    with given_to_a_parser(name):
        try:
            assert check([plugin_with(tmp_path, *WORST[name])], jobs=1).targets
        except UsageError as error:
            assert "matcher" in str(error) or "hookproof.toml" in str(error)
