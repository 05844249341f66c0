"""The tool contracts pass the reference, and each fails a copy of it with one fault."""

import shutil
import sys
from pathlib import Path

import pytest

import cortex_ref
from hookproof import check
from hookproof_contracts.cortex.tools import program
from hookproof_contracts.cortex.tools.catalogue import SNAPSHOT_ROOT
from hookproof_contracts.cortex.tools.suite import SUITE
from support import hookproof, problems, write_files

# The contract, the file, the text and its replacement, and what the failure says.
MUTANTS = [
    ("profiles", "profiles.py", 'code_tests")', 'code_tests update")', "also offers `cortex_update`"),
    ("arguments", "tools/code.py", "    target=_TARGET,", "    node_id=_TARGET,", "requires `node_id`"),
    ("snapshot", "tools/reading.py", "Read one memory in full.", "Read it.", '+  "description": "Read it."'),
    ("ids", "memory/store.py", "are_public=mode == SERVER", "are_public=False", '{"local_id": 1}'),
    ("shared-store", "cli/mcp.py", "settings.database_path(os.environ)", '":memory:"', "gives 200 []"),
    ("server-token", "memory/api.py", '(mcp or segments[0] == "api")', 'segments[0] == "api"', "POST /mcp"),
    (
        "private-as-sent",
        "memory/fields.py",
        '{limit}")\n    return value',
        "{limit}\")\n    return value.replace('private>', 'hidden>')",
        "over HTTP is read back as 'The key is <hidden>",
    ),
    ("private-redacted", "tools/declare.py", "bool = True", "bool = False", "sk-zebra-1234</hidden>"),
]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Where a user keeps the snapshots of a program."""
    monkeypatch.chdir(shutil.copytree(SNAPSHOT_ROOT, tmp_path / "my cortex"))
    return Path.cwd()


def mutant(folder, *changes):
    copy = shutil.copytree(cortex_ref.__path__[0], folder / "cortex_ref")
    for file, old, new in changes:
        assert old in (copy / file).read_text()
        (copy / file).write_text((copy / file).read_text().replace(old, new))
    script = f"#!{sys.executable}\nfrom cortex_ref.cli import main\nraise SystemExit(main())\n"
    return write_files(folder, {"cortex": script}) / "cortex"


def test_the_reference_passes_and_every_contract_has_a_mutant():
    assert check(["cortex-ref:mcp"], isolation="portable").counts == {"pass": len(SUITE.load())}
    assert [f"cortex.tools.{name}" for name, *_ in sorted(MUTANTS)] == sorted(c.id for c in SUITE.load())


@pytest.mark.parametrize("as_reference", [False, True])
def test_each_mutation_is_caught(folder, monkeypatch, as_reference):
    """Starts are costly, so faults that leave each other alone share a program."""
    chosen = [each for each in MUTANTS if each[0].startswith(("snapshot", "private-")) == as_reference]
    target, options = mutant(folder, *(each[1:4] for each in chosen)), {}
    if as_reference:
        monkeypatch.setattr(program, "REFERENCE_COMMAND", [str(target)])
        target, options = "cortex-ref:mcp", {"isolation": "portable"}
    says = {f"cortex.tools.{name}": said for name, *_, said in chosen}
    found = problems(check([target], suites=["cortex-memory"], only=list(says), **options))

    assert {result.status for result in found} == {"fail"} and all(result.fix for result in found)
    assert {result.contract for result in found if says[result.contract] in result.message} == says.keys()


def test_a_users_program_passes_without_a_server_mode_and_touches_none_of_their_data(folder, monkeypatch):
    monkeypatch.setenv("CORTEX_DB", str(folder / "mine.db"))
    binary = mutant(folder, ("memory/settings.py", 'environment.get("CORTEX_MODE") or ', ""))
    [target] = check([binary], suites=["cortex-memory"]).targets
    skipped = {result.message for result in target.results if result.status == "skip"}

    assert {result.status for result in target.results} == {"pass", "skip", "warn"} and len(skipped) == 2
    assert "server mode" in target.untested[0].what
    assert "Not tested in server mode: `cortex serve` answers 404 to /api/me" in min(skipped)
    assert not (folder / "mine.db").exists()


def test_a_program_runs_only_on_request_and_its_troubles_are_named(folder):
    scripts = {"cortex": "#!/bin/sh\necho no such command >&2; exit 1\n", "hook.sh": "#!/bin/sh\n"}
    write_files(folder, scripts | {"cortex.sh": "#!/bin/sh\nno-such-program\n"})
    unasked, hook = hookproof("check", "cortex"), hookproof("check", "hook.sh")
    broken, missing = (
        hookproof("check", name, "--suite", "cortex-memory", "--only", "cortex.tools.ids")
        for name in ("cortex", "cortex.sh")
    )

    assert unasked.returncode == 2 and "--suite cortex-memory" in unasked.stderr
    assert hook.returncode == 2 and "cortex-memory" not in hook.stderr
    assert broken.returncode == 1 and "exited with 1. It said: no such command" in broken.stdout
    assert missing.returncode == 127 and "no-such-program" in missing.stdout
