"""`hookproof check` on cortex-sdk plugins."""

import shutil

import pytest

from contracts.blame import assert_blames
from cortex_ref.sdk.packing import pack
from cortex_ref.sdk.scaffold import new_process_plugin
from cortex_ref.sdk.validation import load_manifest
from hookproof import UsageError, check
from hookproof.hosts.mcp.inputs import varied_arguments
from hookproof_contracts.cortex.sdk import SUITE
from hookproof_contracts.cortex.sdk.gathering import calls
from hookproof_contracts.cortex.sdk.gathering.inputs import ToolInput, cases_for
from hookproof_fixtures.broken import examples
from support import each_example, hookproof, needs_namespace, path_without, problems, write_files

EXAMPLES = examples("cortex_sdk*")


def statuses(report, contract):
    return {result.status for result in report.targets[0].results if result.contract == contract}


def test_every_contract_has_an_example():
    assert {contract.id for contract in SUITE.load()} == {example.contract for example in EXAMPLES}


@needs_namespace
@each_example(EXAMPLES)
def test_the_broken_plugin_is_caught_and_its_twin_passes(example, tmp_path):
    for program, is_needed in (
        ("cc", "native" in example.family),
        ("node", "env node" in str(example.files)),
    ):
        if is_needed and not shutil.which(program):
            pytest.skip(f"{program} is not on PATH")
    broken, twin = (example.write(tmp_path / str(fixed), fixed=fixed) for fixed in (False, True))
    targets = [
        pack(root, root.parent) if example.contract.endswith("archive") else root for root in (broken, twin)
    ]
    before, after = (check([target], only=[example.contract]) for target in targets)

    found = problems(before)
    assert {result.status for result in found} == {example.status}, before
    assert found[0].fix and found[0].rerun
    assert_blames(example, broken, found[:1])
    assert statuses(after, example.contract) == {"pass"}, after


@needs_namespace
@pytest.mark.parametrize("name", ["word-count", "native-c"])
def test_the_examples_pass_with_no_warning(name, example):
    report = check([example(name)])
    assert problems(report) == [] and statuses(report, "sdk.package.works") == {"pass"}
    assert report.targets[0].surface == ("cortex-native" if "native" in name else "cortex-process")


@needs_namespace
def test_the_scaffold_passes_but_for_upstreams_installer(tmp_path):
    report = check([new_process_plugin("hello", tmp_path)])
    assert [(result.contract, result.status) for result in problems(report)] == [
        ("sdk.upstream.assets", "warn")
    ]


@needs_namespace
@pytest.mark.parametrize(
    ("script", "settings", "status"),
    [
        ("""echo '{"output": "no such city", "is_error": true}'""", "", "pass"),
        ("curl -sf https://api.example.invalid/", "", "skip"),
        ('set -u; echo "$WEATHER_KEY"', 'inherit_env = ["PATH", "WEATHER_KEY"]', "skip"),
        ("cat >/dev/null; hookproof-absent-program", "", "blocked"),
        ("""echo '{"output": "city: not found", "is_error": true}'""", "", "pass"),
        ("#!/usr/bin/env python3\nimport subprocess\nsubprocess.run(['absent-program'])", "", "blocked"),
        ("echo boom >&2; exit 3", "", "fail"),
        ("kill -9 $PPID", "", "fail"),
    ],
)
def test_whose_fault_a_failed_call_is(script, settings, status, plugin):
    report = check([plugin(script, settings)], only=["sdk.tool.answers"])
    assert statuses(report, "sdk.tool.answers") == {status}


@needs_namespace
@pytest.mark.parametrize(
    ("asked", "host", "found"),
    [
        ("1.6.1", None, [("gate.untested", "warn")]),
        ("1.6.1", "1.6.1", []),
        ("1.6.1", "1.5", [("sdk.manifest.valid", "fail")]),
        ("0.9.0", None, [("sdk.manifest.valid", "fail")]),
    ],
)
def test_a_plugin_is_held_to_the_host_that_its_author_names(asked, host, found, plugin):
    root = plugin(files={"hookproof.toml": f'sdk.host_version = "{host}"'} if host else {})
    (root / "manifest.toml").write_text((root / "manifest.toml").read_text().replace("1.5.0", asked))
    report = check([root], only=["sdk.manifest.valid", "sdk.package.works", "gate.untested"])
    assert [(result.contract, result.status) for result in problems(report)] == found
    assert (statuses(report, "sdk.package.works") == {"pass"}) == (
        ("sdk.manifest.valid", "fail") not in found
    )


@needs_namespace
@pytest.mark.parametrize(
    ("asked", "host", "status"),
    [("1.6.1", None, "warn"), ("1.6.1", "1.6", "warn"), ("1.6.1", "1.5", "fail"), ("1.5.0", None, "fail")],
)
def test_a_key_that_the_reference_lacks_fails_only_for_its_version(asked, host, status, plugin):
    root = plugin(files={"hookproof.toml": f'sdk.host_version = "{host}"'} if host else {})
    manifest = root / "manifest.toml"
    manifest.write_text(f'homepage = "notes"\n{manifest.read_text().replace("1.5.0", asked)}')
    report = check([root], only=["sdk.manifest.valid", "gate.untested"])
    assert statuses(report, "sdk.manifest.valid") == {status}
    assert ("warn" in statuses(report, "gate.untested")) == (status == "warn")


@pytest.mark.parametrize("value", ["1.6", '"latest"'])
def test_a_host_version_that_is_none_is_refused(value, plugin):
    with pytest.raises(UsageError, match="must be a version in quotes"):
        check([plugin(files={"hookproof.toml": f"sdk.host_version = {value}"})])


def test_portable_calls_only_the_tools_that_are_named(plugin, tmp_path):
    root = plugin(f"touch '{tmp_path}/called'; echo nonsense")
    options = {"only": ["sdk.tool.answers"], "isolation": "portable"}
    assert statuses(check([root], **options), "sdk.tool.answers") == {"skip"}
    assert not (tmp_path / "called").exists()
    assert statuses(check([root], mcp_call=["t"], **options), "sdk.tool.answers") == {"fail"}


def test_a_missing_interpreter_or_compiler_is_blocked(plugin, example, tmp_path):
    env = path_without(tmp_path / "bin", "node")
    for root, program in ((plugin("#!/usr/bin/env node\n"), "node"), (example("native-c"), "cc")):
        ran = hookproof("check", root, env=env)
        assert ran.returncode == 127 and f"`{program}`" in ran.stdout


@pytest.mark.parametrize(("starved", "exceeded"), [(2.5, None), (1.0, "timeout_secs")])
def test_time_spent_waiting_for_a_core_is_not_the_tools(starved, exceeded, plugin, monkeypatch):
    case = ToolInput("plain", {})
    runs = [
        calls.ToolResult(case, exceeded="timeout_secs", seconds=1, starved_seconds=0.7),
        calls.ToolResult(case, seconds=3, starved_seconds=starved),
    ]
    monkeypatch.setattr(calls, "_run", lambda *_: runs.pop(0))
    monkeypatch.setattr(calls, "wait_for", lambda *_: 1)
    assert calls.call(load_manifest(plugin()).process_tools[0], case, None).exceeded == exceeded


@pytest.mark.parametrize(
    "text",
    [
        'packages = [{ name = "gleam_stdlib", version = "0.34.0" }]\n[requirements]\n',
        'version = 1\n[install]\ncortex.pkg-path = "cortex"\n',
        'julia_version = "1.10.0"\nmanifest_format = "2.0"\n',
    ],
)
def test_another_programs_manifest_is_no_target(text, tmp_path):
    with pytest.raises(UsageError, match="no plugin"):
        check([write_files(tmp_path, {"manifest.toml": text})])


def test_a_file_that_does_not_parse_is_a_finding(plugin, tmp_path):
    [found] = problems(check([plugin(settings="timeout_secs = \n")]))
    assert (found.contract, found.line) == ("sdk.manifest.valid", 12)
    [found] = problems(check([write_files(tmp_path, {"a.cpx": "text"}) / "a.cpx"]))
    assert found.contract == "sdk.package.works" and "gzip" in found.message


def test_varied_inputs_keep_to_bounds_and_choices():
    properties = {"a": {"type": "string", "maxLength": 3}, "b": {"enum": ["x"]}, "c": {"type": "array"}}
    made = varied_arguments({"properties": properties})
    assert made["empty values"] == {"a": "", "b": "x", "c": []}
    assert made["non-ASCII text"]["a"] == "naï" and len(made["large text"]["c"][0]) == 100_000


def test_edges_are_nested_whole_within_the_schema_and_capped():
    size = {"type": "integer", "minimum": -2.0, "exclusiveMaximum": 9}
    rows = {"type": "array", "items": {"properties": {"size": size}}}
    properties = {"many": {"enum": list(range(500))}, "rows": rows, "n": {"type": "number", "minimum": 0.5}}
    edges = [case.input for case in cases_for({"properties": properties}) if case.is_edge]
    assert [repr(edge["rows"][0]["size"]) for edge in edges if "rows" in edge] == ["0", "-2", "8"]
    assert [edge["n"] for edge in edges if "n" in edge] == [0.5] and len(edges) == 32


@needs_namespace
def test_a_limit_that_is_passed_only_at_a_bound_warns(plugin):
    root = plugin("grep -q 99 && yes; echo '\"hi\"'", "max_output_bytes = 100")
    manifest = root / "manifest.toml"
    manifest.write_text(manifest.read_text().replace('"integer"', '"integer", maximum = 99'))
    assert statuses(check([root], only=["sdk.tool.limits"]), "sdk.tool.limits") == {"warn"}


@needs_namespace
def test_a_tool_that_runs_what_it_is_given_is_not_blocked(plugin):
    root = plugin("""PATH=/nowhere; hookproof; echo '{"output": "failed", "is_error": true}'""")
    manifest = root / "manifest.toml"
    manifest.write_text(
        manifest.read_text().replace('{ type = "integer" } }', '{ enum = ["hookproof"] } }, required = ["n"]')
    )
    assert statuses(check([root], only=["sdk.tool.answers"]), "sdk.tool.answers") == {"pass"}
