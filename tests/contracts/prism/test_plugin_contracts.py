"""`hookproof check` on CortexPrism plugins."""

import json
import select
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

import cortex_ref.prism
from ahead import ahead
from contracts.blame import assert_blames
from hookproof import UsageError, check
from hookproof.fakes import mcp as fake
from hookproof_contracts.prism import SUITE
from hookproof_fixtures.broken import examples
from support import needs_namespace, problems, write_files

EXAMPLES = examples("prism")


def results(report, contract):
    return [result for result in report.targets[0].results if result.contract == contract]


def statuses(report, contract):
    return {result.status for result in results(report, contract)}


def test_every_contract_has_an_example():
    assert {c.id for c in SUITE.load() if c.id.startswith("prism.")} == {e.contract for e in EXAMPLES}


@pytest.fixture(scope="module")
def reports_on(tmp_path_factory):
    base = tmp_path_factory.mktemp("plugins")

    def checked(example):
        # For root, one bubblewrap does not work inside another.
        isolation = "portable" if example.contract == "prism.plugin.confined" else "namespace"
        folder = base / str(EXAMPLES.index(example))
        root, twin = (example.write(folder / str(fixed), fixed=fixed) for fixed in (False, True))
        broken = check([root], only=[example.contract], isolation=isolation)
        return root, broken, check([twin], only=["prism.manifest.*", example.contract], isolation=isolation)

    yield from ahead(EXAMPLES, checked, 3)


@needs_namespace
@pytest.mark.parametrize("example", EXAMPLES, ids=lambda e: f"{e.contract}: {e.name}")
def test_the_broken_plugin_is_caught_and_its_twin_passes(example, reports_on):
    root, broken, twin = reports_on(example)

    [found] = problems(broken)
    assert found.status == example.status and found.fix and found.rerun
    assert_blames(example, root, [found])
    assert problems(twin) == [] and statuses(twin, example.contract) == {"pass"}


@needs_namespace
def test_the_examples_pass_the_wire_contracts_with_no_warning():
    folder = Path(cortex_ref.prism.__file__).with_name("examples")
    report = check([folder / "git", folder / "weather"], only=["mcp.*"])

    assert problems(report) == []
    for target in report.targets:
        status_of = {result.contract: result.status for result in target.results}
        # With no workspace and no service, each refuses its calls. test_permissions.py gives them both.
        assert (status_of["mcp.errors.arguments"], status_of["mcp.tools.call"]) == ("pass", "skip")


def test_a_wire_fault_is_found_in_the_servers_own_file(tmp_path):
    root = write_files(
        EXAMPLES[0].write(tmp_path, fixed=True), {"notes.py": 'note = str\nprint("Notes are ready")\n'}
    )
    [found] = problems(report := check([root / "manifest.json"], only=["mcp.*"]))
    assert (report.targets[0].surface, found.status, found.file, found.line) == (
        "prism-mcp",
        "fail",
        "notes.py",
        2,
    )


def test_the_server_gets_only_the_variables_that_its_manifest_names(tmp_path):
    root = EXAMPLES[0].write(tmp_path, fixed=True)
    manifest = json.loads((root / "manifest.json").read_text()) | {"mcp": {"env": {"KEY": "${NOTES_KEY}"}}}
    notes = 'import os\nnote = str\nassert os.environ["KEY"] and "NOTES_KEY" not in os.environ\n'
    write_files(root, {"manifest.json": json.dumps(manifest), "notes.py": notes})

    [unset] = problems(check([root]))
    assert (unset.contract, unset.status, "`NOTES_KEY`" in unset.message) == ("mcp.start", "blocked", True)
    write_files(root, {"hookproof.toml": '[mcp.env]\nNOTES_KEY = "made up"\n'})
    assert statuses(check([root], only=["mcp.start"]), "mcp.start") == {"pass"}


@needs_namespace
def test_an_http_server_is_started_and_probed_inside_the_sandbox(plugin):
    with socket.create_server(("127.0.0.1", 0)) as outside:
        port = outside.getsockname()[1]
        mcp = {"transport": "http", "url": f"http://localhost:{port}/mcp", "args": ["--http", str(port)]}
        root = plugin({"odd": {"content": "text"}}, entryPoint="python3 fake server.json", mcp=mcp)
        shutil.copytree(fake.FOLDER, root / "fake")
        report = check([root], isolation="namespace")
        portable = check([root], isolation="portable")
        assert not select.select([outside], [], [], 0)[0]

    assert statuses(report, "mcp.http.reply") == {"pass"}
    assert {result.contract for result in problems(report)} == {"mcp.tools.call", "prism.plugin.runs"}
    assert [result.contract for result in problems(portable)] == ["gate.untested"]
    assert statuses(portable, "prism.plugin.runs") == {"skip"}


def test_a_missing_runtime_blocks_the_check(plugin):
    assert [result.status for result in problems(check([plugin(entryPoint="no-such-runtime run")]))] == [
        "blocked"
    ]


def test_a_url_without_an_entry_point_is_never_contacted(plugin):
    with socket.create_server(("127.0.0.1", 0)) as outside:
        mcp = {"transport": "http", "url": f"http://127.0.0.1:{outside.getsockname()[1]}/mcp"}
        report = check([plugin(entryPoint=None, mcp=mcp)])
        assert not select.select([outside], [], [], 0)[0]
    [warning] = problems(report)
    assert warning.contract == "gate.untested" and "never contacted" in warning.message


@pytest.mark.parametrize(
    "text",
    [
        '{"manifest_version": 3, "name": "mcp", "background": {"type": "module"}}',
        '{"manifest_version": 3, "name": "MCP helper", // a comment\n}',
        '{"manifest_version": "0.3", "server": {"type": "node", "mcp_config": {}}}',
        '{"name": "other", "kind": "esm", "entryPoint": "mod.ts"}',
        "[]",
    ],
)
def test_another_kind_of_manifest_is_no_target(tmp_path, text):
    with pytest.raises(UsageError, match="no plugin found"):
        check([write_files(tmp_path, {"manifest.json": text})])


@pytest.mark.parametrize(
    ("code", "is_checked"), [('import sys; sys.path.append("../lib")', True), ("", False)]
)
def test_changed_follows_a_server_out_of_its_folder(code, is_checked, plugin, tmp_path):
    root = write_files(plugin(entryPoint="python3 main.py"), {"main.py": code})
    for command in (
        ["init"],
        ["add", "-A"],
        ["-c", "user.name=a", "-c", "user.email=a@b", "commit", "-m", "a"],
    ):
        subprocess.run(["git", *command], cwd=tmp_path, check=True, capture_output=True)
    write_files(tmp_path, {"lib/notes.py": ""})

    assert bool(check([root], changed="HEAD", only=["prism.manifest.*"]).targets) == is_checked
