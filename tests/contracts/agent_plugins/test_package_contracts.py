"""`hookproof check` on Agent Plugins packages."""

import json

import pytest

from contracts.blame import assert_blames
from hookproof import UsageError, check
from hookproof_contracts.agent_plugins import SUITE
from hookproof_contracts.agent_plugins.links import file_links
from hookproof_contracts.agent_plugins.loader.case import Link, Pipe, config, manifest, remote, skill, stdio
from hookproof_contracts.agent_plugins.loader.grading import GROUPS
from hookproof_fixtures.broken import examples
from support import ISOLATIONS, faults, problems

EXAMPLES = examples("agent_plugin")
CASES = [case for _, cases in GROUPS.values() for case in cases]
SERVER = EXAMPLES[0].contents(fixed=True)["server.py"]
LOADING = [f"agent-plugin.{id}" for id in ("*.valid", "*.ignored", "*.paths", "mcp.config", "mcp.entry")]


def statuses(report, contract):
    return {result.status for result in report.targets[0].results if result.contract == contract}


def test_every_contract_has_an_example():
    assert {c.id for c in SUITE.load() if not c.id.startswith("mcp.")} == {e.contract for e in EXAMPLES}


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda e: f"{e.contract}: {e.name}")
def test_the_broken_package_is_caught_and_its_twin_passes(example, tmp_path):
    root = example.write(tmp_path / "broken", fixed=False)

    [found] = problems(check([root], only=[example.contract]))
    twin = check([example.write(tmp_path / "twin", fixed=True)], pedantic=True)

    assert found.status == example.status and found.fix and found.rerun and (root / found.file).exists()
    assert_blames(example, root, [found])
    assert faults(twin) == [] and statuses(twin, example.contract) == {"pass"}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_what_a_loader_refuses_fails_with_its_section_and_what_it_ignores_warns(case, tmp_path):
    found = problems(check([case.write(tmp_path)], suites=["agent-plugin"], only=LOADING))

    failed = [result.message for result in found if result.status == "fail"]
    assert bool(failed) == bool(case.is_rejected or case.skipped or "pipe" in case.name)
    assert all("§" in message or "this loader's limit" in message for message in failed)
    for name in (what.replace("#", "/").partition("/")[2] for what in case.skipped):
        assert not name or any(f"`{name}` is skipped" in message for message in failed)
    assert len([result for result in found if result.status == "warn"]) >= len(case.reported)


@pytest.mark.parametrize("isolation", ISOLATIONS)
def test_a_server_is_started_as_the_loader_starts_it(package, isolation):
    start = """import os, sys
root, data = os.environ["PLUGIN_ROOT"], os.environ["PLUGIN_DATA"]
assert sys.argv[1:] == [data] and os.environ["OWN"] == root + "/a" and os.getcwd() == data + "/work"
assert "FROM_SETTINGS" not in os.environ and os.path.dirname(__file__) == root
open(root + "/written", "w").close()
import server
"""
    entry = stdio(
        "python3", args=["${PLUGIN_ROOT}/start.py", "${PLUGIN_DATA}"], env={"OWN": "${PLUGIN_ROOT}/a"}
    )
    files = {"start.py": start, "server.py": SERVER, "hookproof.toml": '[mcp.env]\nFROM_SETTINGS = "1"\n'}
    root = package({"mcp.json": config({"a": {**entry, "cwd": "${PLUGIN_DATA}/work"}}), **files})

    report = check([root], isolation=isolation, only=["mcp.start"])

    assert statuses(report, "mcp.start") == {"pass"}, problems(report)
    assert not (root / "written").exists()


def test_the_mcp_contracts_point_into_the_package(package):
    entry = stdio("python3", args=["${PLUGIN_ROOT}/server.py"])
    root = package({"mcp.json": config({"a": entry}), "server.py": f'print("Starting up")\n{SERVER}'})

    [found] = problems(check([root]))

    assert found.contract.startswith("mcp.") and (found.status, found.file, found.line) == (
        "fail",
        "server.py",
        1,
    )


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        (stdio("./windows"), "CRLF"),
        (stdio("./windows --stdio"), "no file"),
        (stdio("${RUNTIME}"), "placeholder"),
        (stdio(cwd="./none"), "no folder"),
        (stdio(args=["\0"]), "no process"),
    ],
)
def test_what_cannot_be_launched_is_said_once_with_its_cause(package, entry, words):
    [found] = problems(check([package({"mcp.json": config({"a": entry}), "windows": "#!/bin/sh\r\n"})]))

    assert (found.contract, found.status) == ("agent-plugin.mcp.launch", "fail") and words in found.message


def test_a_missing_program_is_never_a_pass_or_a_failure(package):
    root = package({"mcp.json": config({"a": stdio("no-such-runtime", args=["${PLUGIN_ROOT}/a"])}), "a": ""})

    assert check([root]).verdict == "blocked"


def test_a_folder_for_several_hosts_is_checked_once_for_each(package):
    root = package(
        {".claude-plugin/plugin.json": '{"name": "a"}', "plugin.ts": "export const A = async () => ({})"}
    )

    report = check([root], only=["agent-plugin.manifest.*", "claude.load.*", "opencode.load.*"])

    assert sorted(target.surface for target in report.targets) == ["agent-plugin", "claude-code", "opencode"]


FOREIGN = {
    "Grafana": json.dumps({"type": "panel", "id": "a-b-panel", "name": "A", "info": {}}),
    "Copilot CLI": json.dumps({"name": "a", "skills": "skills/", "mcpServers": ".mcp.json"}),
    "another schema": json.dumps({"$schema": "https://example.com/plugin.schema.json", "name": "A"}),
}


@pytest.mark.parametrize(
    "text", [*FOREIGN.values(), '{"name": "a"}', "{", Pipe()], ids=[*FOREIGN, "bare", "{", "pipe"]
)
def test_a_plugin_json_that_names_no_schema_of_ours_leaves_other_plugins_as_they_were(package, text):
    root = package({"plugin.json": text, ".claude-plugin/plugin.json": '{"name": "a"}'})

    assert [target.surface for target in check([root], only=["*.manifest*", "claude.load.*"]).targets] == [
        "claude-code"
    ]


@pytest.mark.parametrize("text", FOREIGN.values(), ids=FOREIGN)
def test_another_tools_manifest_is_checked_only_on_request(package, text):
    root = package({"plugin.json": text})

    with pytest.raises(UsageError, match="--suite agent-plugin"):
        check([root])
    assert check([root], suites=["agent-plugin"]).verdict == "fail"


@pytest.mark.parametrize(
    "files",
    [
        {"plugin.json": manifest().encode("utf-16")},
        {"plugin.json": manifest(skills="a")[:-1]},
        {"plugin.json": manifest().replace("1.0.0", "1.1.0")},
        {"plugin.json": None, "mcp.json": config({})},
        {"plugin.json": Link("plugin.json")},
        {"plugin.json": Pipe()},
    ],
)
def test_a_broken_manifest_of_ours_is_still_found(package, files):
    assert statuses(check([package(files)]), "agent-plugin.manifest.valid") == {"fail"}


@pytest.mark.parametrize(
    ("name", "value", "status"),
    [
        ("ANYTHING", "ghp_" + "a1" * 18, "fail"),
        ("serviceApiKey", "9f8e7d6c5b4a3210", "fail"),
        ("DATABASE_URL", "postgres://me:made0up1here@db.example.com/a", "fail"),
        ("DB_PASSWORD", "swordfish", "warn"),
        ("API_KEY", "${API_KEY}", "pass"),
        ("API_KEY", "YOUR_KEY_1234", "pass"),
        ("API_KEY", "", "pass"),
        ("TOKEN_FILE", "${PLUGIN_DATA}/token", "pass"),
        ("MAX_TOKENS", "4096", "pass"),
        ("TOKEN_URL", "https://example.com/oauth2/token", "pass"),
        ("TENANT", "3fa85f64-5717-4562-b3fc-2c963f66afa6", "pass"),
    ],
)
def test_secrets_are_told_from_settings_and_never_repeated(package, name, value, status):
    servers = {"a": stdio(env={name: value}), "b": remote(headers={name: value})}

    report = check([package({"mcp.json": config(servers)})], only=["*.secrets"])

    assert statuses(report, "agent-plugin.mcp.secrets") == {status}
    assert len(problems(report)) in (0, 2) and not any(value in result.message for result in problems(report))


def test_only_links_to_files_outside_code_count():
    text = """[a](one.md#top "title") ![b](<two three.png>) [`c`](four%20five.md) [u](https://a.b/c) [h](#top)
`[no](no.md)` <!-- [no](no.md) --> [t]({name}.md) [abs](/no.md)
````md
```
[no](no.md)
````
[ref]: six.md

    [no](no.md)

- item

    [seven](seven(1).md)
"""
    found = [path for _, path in file_links(text)]

    assert found == ["one.md", "two three.png", "four five.md", "six.md", "seven(1).md"]


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        (r"\[a](no.md) [a\](no.md)", []),
        ("a](no.md) [b] c](no.md) [d\n\ne](no.md)", []),
        (r"\\[a](a.md) [b \[ c](b.md) \![c](c.md)", ["a.md", "b.md", "c.md"]),
        ("[two\nlines](a.md) [![b](b.png)](c.md)", ["a.md", "b.png", "c.md"]),
    ],
)
def test_a_link_needs_both_its_brackets_unescaped(text, paths):
    assert [path for _, path in file_links(text)] == paths


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("../sound/SKILL.md", "pass"),
        ("./", "pass"),
        ("../../plugin.json", "warn"),
        ("url", "warn"),
        ("../../../a", "fail"),
        ("gone.md", "fail"),
    ],
)
def test_a_link_is_judged_by_where_it_leads(package, path, status):
    root = package({"skills/a/SKILL.md": f"{skill('a')}See [this]({path}).\n", "../a": ""})

    assert statuses(check([root], only=["*.links"]), "agent-plugin.skill.links") == {status}


def test_no_fix_names_the_variables_that_a_package_never_gets(tmp_path):
    example = next(each for each in EXAMPLES if each.contract == "agent-plugin.mcp.ambient")

    [result] = check([example.write(tmp_path, fixed=False)], only=["mcp.start"]).targets[0].results

    assert result.status == "blocked" and "mcp.json" in result.fix and "[mcp.env]" not in result.fix
