"""What CI installs is pinned, and the copies of one version are equal."""

import json
import re
import tomllib
from pathlib import Path

import yaml

PROJECT = Path(__file__).parents[2]
PATTERNS = ("*.yml", "*.py", "*.md", ".github/**/*.yml", "action/*", "docs/**/*.md", "harness/*/starter/*.*")
TEXT = "\n".join(file.read_text() for pattern in PATTERNS for file in PROJECT.glob(pattern))
NPM = json.loads((PROJECT / "package.json").read_text())["devDependencies"]
# The first major version whose action.yml says `using: node24`
FIRST_ON_NODE_24 = {
    "actions/cache": 5,
    "actions/checkout": 5,
    "actions/setup-python": 6,
    "actions/upload-artifact": 6,
}


def test_each_action_has_one_version_which_runs_on_node_24():
    used = set(re.findall(r"uses: ([a-z][\w/-]+)@v?(\w+)", TEXT))
    assert sorted(action for action, _ in used) == sorted(FIRST_ON_NODE_24)
    assert all(int(version) >= FIRST_ON_NODE_24[action] for action, version in used)


def test_bun_has_one_version():
    action = yaml.safe_load((PROJECT / "action.yml").read_text())["inputs"]["bun"]["default"]
    named = re.findall(r"\bbun(?:@|` \| `|` |.{0,30}such as )(\d+\.\d+\.\d+)", TEXT)
    assert len(named) >= 5 and {*named, action} == {NPM["@types/bun"]}
    assert not re.search(
        r"npm install.* bun(?!@)", (PROJECT / "harness/hookproof/starter/files.py").read_text()
    )


def test_every_linter_is_pinned():
    lint = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]["optional-dependencies"]["lint"]
    assert [requirement for requirement in lint if not re.fullmatch(r"[\w-]+==[\d.]+", requirement)] == [
        "nox"
    ]
    assert all(re.fullmatch(r"[\d.]+", version) for version in NPM.values())
    assert len(set(re.findall(r"actionlint=([\d.]+)", TEXT))) == 1
