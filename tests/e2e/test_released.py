"""What the last release stored opens whole. See released/README.md."""

import gzip
import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import jsonschema
import pytest

import hookproof_fixtures
from hookproof.engine.config import read_config
from hookproof.scenarios.cassette import read_cassette
from reference.support import CORTEX_REF
from reference.tools.clients import in_process, titles
from support import hookproof, write_files

WAIVED, SCENARIOS = ("--only", "claude.input.unknown-field"), ("--only", "scenario.*")


@pytest.fixture
def released(tmp_path):
    copy = shutil.copytree(Path(__file__).parents[1] / "released", tmp_path / "released")
    # A check waits this limit out on a service that hangs. The hook is not something that hookproof stored.
    hook = copy / "plugin/hooks/note.sh"
    hook.write_text(hook.read_text().replace("-m 20", "-m 5"))
    return copy


def contents(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def cortex_ref(folder, *arguments):
    homes = {"HOME": "home", "CORTEX_PRISM_HOME": "prism"}
    env = {"PATH": os.environ["PATH"], **{name: str(folder / home) for name, home in homes.items()}}
    ran = subprocess.run([*CORTEX_REF, *arguments], cwd=folder, env=env, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran


def test_scenarios_cassette_snapshot_and_waiver_give_the_results_of_the_report(released):
    def statuses(report):
        return {
            each["contract"]: each["status"] for target in report["targets"] for each in target["results"]
        }

    then = json.loads((released / "report.json").read_text())
    now = json.loads(
        hookproof("check", "plugin", *WAIVED, *SCENARIOS, "--format", "json", cwd=released).stdout
    )

    assert sorted(statuses(then).values()) == ["pass", "pass", "pass", "waived"]
    assert (now["verdict"], statuses(now).items() >= statuses(then).items()) == ("pass", True), now


def test_the_snapshot_and_the_waiver_need_no_update(released):
    before = contents(released)
    for command in (["check", "--update-snapshots", *SCENARIOS], ["waive", *WAIVED]):
        assert hookproof(*command, "plugin", cwd=released).returncode == 0

    assert contents(released) == before


def test_the_report_fits_the_schema(released):
    schema = json.loads((Path(hookproof_fixtures.__file__).parent / "schemas/report.json").read_text())

    jsonschema.validate(json.loads((released / "report.json").read_text()), schema)


def test_the_cassette(released):
    replies = [each.reply for each in read_cassette(released / "plugin/tests/notes.yaml")]

    assert [(reply.status, reply.content_type, json.loads(reply.body)["title"]) for reply in replies] == [
        (201, "application/json", "Café Hello"),
        (201, "application/json", "Café Goodbye"),
    ]


def test_the_configuration(released):
    config = read_config(released / "plugin")

    assert (config.hook_limit, config.private_tag) == (30, "secret")


def test_the_memory_database(released):
    def rows():
        tables = "sessions prompts observations revisions relations public_ids skills code_indexes"
        with closing(sqlite3.connect(path)) as connection:
            return [connection.execute(f"SELECT * FROM {table}").fetchall() for table in tables.split()]

    (path := released / "memory.db").write_bytes(
        gzip.decompress((released / "schema-2.sqlite.gz").read_bytes())
    )
    before = rows()
    assert list(map(len, before)) == [2, 1, 3, 1, 1, 4, 1, 1]

    with in_process("local", path) as tools:
        assert titles(tools.search(query="even")["results"]) == ["Cart"]
        assert "Prices are in €." in tools.text("get_observation", id=2)
        assert "Totals round down." in tools.text("revision_history", observation_id=1)
        assert tools.graph_path(from_id=1, to_id=2) == [1, 2]
        assert "Run the tests first." in tools.text("get_rules", project="shop")
        assert "Why do totals differ?" in tools.text("context", project="shop")
        assert "cart.py" in tools.text("get_blast_radius", target="total", project="shop")
    with in_process("server", path) as tools:
        assert "Tag, then push." in tools.text("get_skill", key="release", project="shop")
    assert rows() == before


def test_the_memory_database_with_vectors(released):
    (path := released / "memory.db").write_bytes(
        gzip.decompress((released / "schema-3.sqlite.gz").read_bytes())
    )
    with in_process("local", path) as tools:
        assert "The car is blue." in tools.text("revision_history", observation_id=1)
        assert tools.graph_path(from_id=1, to_id=2) == [1, 2]
        assert "there is no folder" in tools.search(query="automobile")["matched"]

        # The same model in a new place keeps its vectors.
        tools.store.embeddings.use("moved", released / "embedding-model")
        assert tools.store.embeddings.status().items() >= {"embedded": 2, "waiting": 1}.items()
        found = [titles(tools.search(query=word)["results"]) for word in ("automobile", "cash", "hound")]
        assert found == [["Fleet"], ["Café"], ["Office"]]


def test_the_prism_registry_and_audit_trail(released):
    def registry():
        return json.loads((released / "prism/registry.json").read_text())["plugins"]

    before, trail = registry(), released / "prism/audit/with-permissions.jsonl"
    records = trail.read_text()
    listed = cortex_ref(released, "prism", "--verbose", "list")

    assert [(each["name"], each["version"], each["state"]) for each in json.loads(listed.stdout)] == [
        ("with-permissions", "1.0.0", "disabled"),
        ("without-permissions", "2.0.0", "stopped"),
    ]
    assert [line.split()[2] for line in listed.stderr.splitlines() if line.startswith("2026-")] == [
        *("installed", "disabled", "installed", "started", "sent", "received", "sent", "sent", "received"),
        *("sent", "received", "stopped", "disabled", "enabled"),
    ]

    cortex_ref(released, "prism", "enable", "with-permissions")
    for name, entry in before.items():
        assert registry()[name].items() >= {**entry, "enabled": True}.items()
    assert json.loads(trail.read_text().removeprefix(records))["event"] == "enabled"


def test_the_skills_marker_tells_the_loaders_files_from_the_users(released):
    copy = write_files(released / "brain/Skills/agent-plugins/notes/summarize", {"mine.md": "Mine"})
    (released / "package/skills/summarize/guide.md").rename(released / "package/skills/summarize/new.md")
    cortex_ref(released, "agent-plugin", "load", "package", "--no-mcp", "--brain", "brain")

    assert sorted(path.name for path in copy.glob("*.md")) == ["SKILL.md", "mine.md", "new.md"]


def test_the_cpx_archive(released):
    cortex_ref(released, "plugin", "install", next(released.glob("*.cpx")))
    called = cortex_ref(released, "plugin", "call", "hello", "hello", '{"input": "é"}')

    assert json.loads(called.stdout)["output"] == "é"
