"""The cortex-memory suite passes cortex.ts, and fails each mutant by the contract meant for it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import cortex_ref
from contracts.cortex.memory.redaction_uses import STRICT
from hookproof import check
from hookproof_contracts.cortex.memory.opencode.suite import SUITE
from support import needs_bun, needs_namespace, problems, write_files

pytestmark = needs_bun

REFERENCE = Path(cortex_ref.__file__).with_name("plugins") / "opencode"
MUTANTS = yaml.safe_load(Path(__file__).with_name("cortex_mutants.yaml").read_text())
NAMED = [(contract, name) for contract, named in MUTANTS.items() for name in named]


@pytest.mark.thorough
def test_the_reference_passes_every_contract_without_a_namespace_too():
    report = check([REFERENCE], suites=["cortex-memory"], isolation="portable", pedantic=True)
    assert problems(report) == []
    assert report.counts == {"pass": len(SUITE.load())}


def test_every_contract_has_a_mutant():
    assert set(MUTANTS) | STRICT == {contract.id for contract in SUITE.load()}


@needs_namespace
@pytest.mark.parametrize("mutant", NAMED, ids=": ".join)
def test_each_mutant_is_caught(mutant, tmp_path):
    contract, name = mutant
    module = shutil.copytree(REFERENCE, tmp_path / "plugin") / "cortex.ts"
    edits = MUTANTS[contract][name]
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert module.read_text().count(old) == 1
        module.write_text(module.read_text().replace(old, new))
    found = problems(check([module.parent], only=[contract]))

    assert {result.status for result in found} == {"fail"}
    assert all(result.fix and (module.parent / result.file).exists() for result in found)


@needs_namespace
def test_what_setup_installs_falls_back_on_its_own_program_and_is_checked_alone(tmp_path):
    program = Path(sys.executable).with_name("cortex-ref")
    env = {"HOME": str(tmp_path), "PATH": os.defpath}
    subprocess.run([program, "setup", "opencode", "--profile=dev"], env=env, check=True, capture_output=True)
    other = (
        'export const Other = async () => ({ "experimental.chat.system.transform": (_, '
        'o) => o.system.push("") })'
    )
    config = write_files(tmp_path / ".config/opencode", {"plugins/other.ts": other})
    only = ["cortex.opencode.binary", "cortex.opencode.instructions", "cortex.opencode.modes"]
    assert check([config], only=only).counts == {"pass": 3}

    module = config / "plugins/cortex.ts"
    module.write_text(module.read_text().replace(" || INSTALLED.binary", ""))
    [result] = problems(check([config], only=only))
    assert f"it runs nothing, and not `{program}`" in result.message


NOTES = """const port = /^\\d+$/.test(process.env.NOTES_PORT ?? "") ? process.env.NOTES_PORT : 9123
const redact = (text) => text.replace(/<secret>.*/is, "[REDACTED]")
export const Notes = async () => ({
  "chat.message": async (_, { parts }) => {
    const body = redact(parts.map((part) => part.text).join(" "))
    await fetch(`http://127.0.0.1:${port}/notes`, { method: "POST", body }).catch(() => {})
  },
})
"""
CONFIG = '[port]\nvariable = "NOTES_PORT"\ndefault = 9123\nignored = ["PORT"]\n[privacy]\ntag = "secret"\n'


@pytest.mark.parametrize(
    ("old", "new", "contracts"),
    [
        ("", "", set()),
        ("9123", "9124", {"port.default", "port.ignored"}),
        ("redact(parts", "Bun.gzipSync(parts", {"privacy.nothing-leaves"}),
    ],
)
def test_any_plugin_can_name_its_own_port_and_tag(old, new, contracts, tmp_path):
    root = write_files(tmp_path, {"plugin.ts": NOTES.replace(old, new), "hookproof.toml": CONFIG})
    report = check([root], suites=["service-rules"])
    assert {result.contract for result in problems(report)} == contracts and not report.counts["skip"]
