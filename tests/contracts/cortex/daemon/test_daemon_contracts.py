"""Each contract of the daemon fails a copy of the reference with one fault. The gate runs the sound one."""

import shutil

import pytest

from hookproof import check
from hookproof_contracts.cortex.daemon import SUITE, running
from support import problems

# The contract, the file, the text and its replacement, and what the failure says.
MUTANTS = [
    ("tools", "daemon/names.py", "_plain(name)] > 1", "_plain(name)] > 2", "lists ['hello', 'who']"),
    ("media", "daemon/content.py", 'if kind == "image"', 'if kind == "picture"', "('resource', b'')"),
    ("texts", "sdk/texts.py", " if kind in manifest.capabilities.provides", "", "'secret'"),
    ("reload", "sdk/host.py", "            if is_edited:", "            if False:", "no tool is named 'new'"),
    ("announce", "daemon/server.py", "tasks.start_soon(self._watch)", "pass", "never announces"),
    (
        "broken-edit",
        "sdk/host.py",
        "old.notice = notice",
        "old.notice, old.tools = notice, {}",
        "moved the manifest away",
    ),
    ("install", "daemon/catalogue.py", "if not plugin.is_off:", "if True:", "With the plugin disabled"),
    ("in-flight", "daemon/server.py", "_MOST_CALLS = 32", "_MOST_CALLS = 1", "While an earlier call"),
    ("native-restart", "sdk/host.py", "is_edited or is_replaced", "is_edited", "the replaced library needs"),
    (
        "crash",
        "daemon/catalogue.py",
        "library_process import",
        "host import load_here as",
        "died of signal 6",
    ),
    ("stdout", "sdk/library_process.py", "stdout=2,", "", "the library prints this"),
    ("cancel", "daemon/server.py", "cancelled.set()", "pass", "keeps running"),
    ("exit", "daemon/server.py", "                self._close()\n", "", "On SIGTERM, with `note` under way"),
]


def test_every_contract_has_a_mutant():
    own = [contract.id for contract in SUITE.load() if not contract.id.startswith("mcp.")]
    assert own == [f"cortex.daemon.{name}" for name, *_ in MUTANTS]


@pytest.mark.skipif(not shutil.which("cc"), reason="cc is not on PATH")
@pytest.mark.parametrize(("name", "file", "old", "new", "said"), MUTANTS, ids=[each[0] for each in MUTANTS])
def test_the_mutant_is_killed(name, file, old, new, said, tmp_path, monkeypatch):
    copy = shutil.copytree(running.PACKAGE, tmp_path / "cortex_ref")
    text = (copy / file).read_text()
    assert text.count(old) == 1
    (copy / file).write_text(text.replace(old, new))
    monkeypatch.setattr(running, "PACKAGE", copy)
    if name in ("announce", "in-flight", "cancel", "exit"):  # these mutants never do what is waited for
        monkeypatch.setattr(running, "PATIENCE", 5)
    [found] = problems(check(["cortex-ref:daemon"], only=[f"cortex.daemon.{name}"]))

    assert found.status == "fail" and said in found.message, found.message
