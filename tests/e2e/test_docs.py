"""The docs say what the product does."""

import re
from pathlib import Path

import hookproof as package
from hookproof.engine.job import Job
from hookproof.engine.lab import Lab
from hookproof.engine.registry import installed_suites
from hookproof.hosts.claude_code.adapter import ADAPTER
from hookproof.hosts.claude_code.entry import ENTRY
from hookproof_contracts.host_api import command_hook_suite
from hookproof_fixtures.broken import examples_of
from support import hookproof, plugin_with, write_files

PROJECT = Path(__file__).parents[2]


def page(name):
    return (PROJECT / name).read_text()


def test_the_contract_list_is_what_the_contracts_say():
    generated = hookproof("list", "--format", "markdown").stdout
    assert page("docs/lookup/contracts.md") == generated, (
        "run `hookproof list --format markdown > docs/lookup/contracts.md`"
    )
    listed = set(re.findall(r"(?m)^\| `([\w.-]+)` \| (fail|warn|blocked) \|", generated))
    assert listed == {(c.id, c.level) for suite in installed_suites() for c in suite.load()}


def anchors(path):
    headings = re.findall(r"(?m)^#+ (.*)", path.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    dead = []
    for source in (*PROJECT.glob("*.md"), *PROJECT.glob("docs/**/*.md")):
        prose = re.sub(r"(?s)```.*?```|`[^`]*`", "", source.read_text())
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = source.parent / file if file else source
            if not target.exists() or (anchor and anchor not in anchors(target)):
                dead.append(f"{source.relative_to(PROJECT)}: {file}#{anchor}")
    assert dead == []


def test_every_flag_and_public_name_is_listed():
    helps = "".join(hookproof(command, "-h").stdout for command in ("check", "fire", "replay"))
    flags = set(re.findall(r"--[a-z-]+", helps))
    assert flags - set(re.findall(r"--[a-z-]+", page("docs/lookup/command-line.md"))) == {"--help"}
    assert all(
        getattr(package, name) and f"`{name}" in page("docs/guides/extending.md") for name in package.__all__
    )


def test_the_readme_shows_real_output(tmp_path):
    examples_of("claude.input.unknown-field")[0].write(tmp_path, fixed=False)
    shown = re.search(r"```text\n(.*?)```", page("README.md"), re.DOTALL)[1]
    assert shown in hookproof("check", "sample", cwd=tmp_path).stdout


def test_the_example_suite_works_as_a_third_partys(tmp_path):
    files = {
        "house.py": re.search(r"```python\n(.*?)```", page("docs/guides/extending.md"), re.DOTALL)[1],
        "house-1.dist-info/METADATA": "Name: house\nVersion: 1\n",
        "house-1.dist-info/entry_points.txt": "[hookproof.suites]\nhouse = house:SUITE\n",
    }
    env = {"PYTHONPATH": str(write_files(tmp_path / "site", files))}
    assert "WARN house.readme" in hookproof("check", plugin_with(tmp_path / "plugin", {}), env=env).stdout


def test_the_example_contract_works(tmp_path, monkeypatch):
    example = re.search(r"```python\n(.*?)```", page("docs/architecture.md"), re.DOTALL)[1]
    monkeypatch.syspath_prepend(write_files(tmp_path, {"colour.py": example}))
    suite = command_hook_suite(ENTRY, "1", "claude", lambda: ADAPTER, {"output": "colour"})
    [colour] = (contract for contract in suite.load() if contract.id == "claude.output.colour")

    for command, status in ((r"printf '\033[1mHello'", "warn"), ("printf Hello", "pass")):
        [target] = suite.discover(str(plugin_with(tmp_path / status, {"SessionStart": command})))
        with Lab() as lab:
            assert [result.status for result in Job(target, suite, (colour,)).run(lab).results] == [status]
