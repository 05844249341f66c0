"""The manifest's other components, and hook modules."""

import json

import pytest

from harness.hosts.claude_code.component_cases import (
    CASES,
    LSP,
    MODULE,
    MONITOR,
    OPTION,
    case_files,
    hooking,
    manifest,
    with_module,
)
from hookproof import check
from hookproof.hosts.claude_code.discover import HOOKS, MANIFEST, discover
from hookproof.hosts.claude_code.loading import load
from hookproof.hosts.claude_code.marketplace import MARKETPLACE
from support import write_files

WORKFLOW = "// About it.\nexport const meta = { name: 'a', description: 'b' }\nreturn await agent('Go')\n"
INSTALLER = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "make"}]}]}}


def loaded(root, files):
    return load(next(discover(str(write_files(root, case_files(files))))))


def monitoring(command):
    return {"monitors/monitors.json": [{**MONITOR, "command": command}]}


@pytest.mark.parametrize(("verdict", "name"), [(v, name) for v, cases in CASES.items() for name in cases])
def test_the_verdict_is_the_real_hosts(verdict, name, tmp_path):
    plugin = loaded(tmp_path, CASES[verdict][name])

    assert plugin.loads == (verdict != "refused")
    assert {problem.harmless for problem in plugin.problems} == (set() if verdict == "sound" else {False})
    assert all((tmp_path / problem.file).is_file() for problem in plugin.problems)


@pytest.mark.parametrize(
    ("files", "said", "harmless"),
    [
        (monitoring('"${CLAUDE_PLUGIN_ROOT}"/gone.sh'), "gone.sh, which does not exist", False),
        (monitoring("python3 $CLAUDE_PLUGIN_ROOT/gone.py"), "gone.py, which does not exist", False),
        ({**monitoring("${CLAUDE_PLUGIN_ROOT}/a.sh"), "a.sh": "true"}, "is not executable", False),
        ({**monitoring("${CLAUDE_PLUGIN_ROOT}/built"), HOOKS: INSTALLER}, "does not exist", True),
        (monitoring("tail ${user_config.log}"), "its command names ${user_config.*}", False),
        ({".lsp.json": {"go": {**LSP, "command": "${CLAUDE_PLUGIN_ROOT}/ls"}}}, "runs ls, which", False),
        ({".claude-plugin/.lsp.json": {"go": LSP}}, "never looks at", False),
        ({**manifest(themes="./t"), "t/a.json": "{"}, "skips this file among the themes", False),
        ({**manifest(workflows="./w"), "w/a.js": "agent()"}, "must start with `export const meta", False),
        ({"workflows/a.js": "((("}, "does not parse", True),
        ({"output-styles/a.md": '---\na: [\n b: "\n---\n'}, "drops every field", False),
        (manifest(userConfig={"k": {**OPTION, "requierd": True}}), "did you mean `required`", False),
        (manifest(mcpServers={"a": {"command": "${user_config.k}"}}), "no option `k` is declared", False),
        (with_module(hooking("'weather.get'")), "unless another plugin provides `weather`", True),
        (with_module(f"const a = ;\n{MODULE}", "m.ts"), "hookproof cannot parse this", True),
    ],
)
def test_a_part_that_cannot_work_is_reported(files, said, harmless, tmp_path):
    [problem] = loaded(tmp_path, files).problems
    assert said in problem.message and problem.harmless == harmless


def test_a_misspelled_event_is_located_and_corrected(tmp_path):
    [problem] = loaded(tmp_path, with_module(hooking("'tool.cal'"))).problems
    assert (problem.file, problem.line, problem.fix) == ("hooks/m.js", 2, "name it `tool.call`")


def test_what_is_only_read_is_listed_as_untested(tmp_path):
    files = {
        **with_module(hooking("'weather.get'")),
        **monitoring('sh "${CLAUDE_PLUGIN_ROOT}/a.sh"'),
        "a.sh": "true",
        ".lsp.json": {"go": LSP},
        "workflows/a.js": WORKFLOW,
        MANIFEST: {"dependencies": ["weather"]},
    }
    [target] = check([write_files(tmp_path, case_files(files))]).targets

    assert {r.contract for r in target.results if r.status not in ("pass", "skip")} == {"gate.untested"}
    assert {part.what for part in target.untested} == {
        *("the hooks of hooks/m.js", "the monitor `log`"),
        *("the LSP server `go`", "the workflow workflows/a.js"),
    }


@pytest.mark.parametrize(("server", "loads"), [(LSP, True), ({"command": "gopls"}, False)])
def test_a_marketplaces_entry_has_the_manifests_rules(server, loads, tmp_path):
    entry = {"name": "go", "source": "./go", "strict": False, "lspServers": {"go": server}}
    listing = json.dumps({"name": "all", "owner": {"name": "A"}, "plugins": [entry]})
    write_files(tmp_path, {MARKETPLACE: listing, "go/README.md": ""})
    plugin = load(next(discover(str(tmp_path / "go"))))

    assert (plugin.loads, len(plugin.not_run), len(plugin.problems)) == (loads, int(loads), int(not loads))
