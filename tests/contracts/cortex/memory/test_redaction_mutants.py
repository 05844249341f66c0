"""No use of redaction can be taken out of a reference plugin without a contract seeing it."""

import shutil

import pytest

from contracts.cortex.memory.redaction_uses import MAIN, PLUGINS, STRICT, uses
from hookproof import check
from support import needs_bun, needs_namespace, plugin_with, problems, write_files

pytestmark = [needs_namespace, needs_bun]
USES = list(uses())
PRIVACY = '[privacy]\ntag = "private"\n'


def test_each_contract_has_uses_in_both_plugins():
    wanted = {(plugin, contract) for plugin, main in MAIN.items() for contract in (main, *STRICT)}
    assert {(use.plugin, use.contract) for use in USES} == wanted


@pytest.mark.parametrize("use", USES, ids=lambda use: use.place)
def test_each_use_is_missed(use, tmp_path):
    root = shutil.copytree(PLUGINS / use.plugin, tmp_path / "plugin")
    (root / use.file).write_text(use.mutated)
    found = problems(check([root], only=[use.contract]))
    assert found and {(r.contract, r.status in ("warn", "fail")) for r in found} == {(use.contract, True)}


HOOK = """\
import json, os, re, subprocess, sys, urllib.request
event = json.load(sys.stdin)
def hide(text): return re.sub(r"(?is)<private>.*?(</private>|$)", "", text)
def git(*words):
    return subprocess.run(["git", "-C", event["cwd"], *words], capture_output=True, text=True).stdout
urllib.request.urlopen("http://127.0.0.1:9123/", json.dumps([hide(event["cwd"]), SENT]).encode(), 20)
"""


@pytest.mark.parametrize(
    ("name", "sent", "said"),
    [
        ("Stop", 'hide(git("branch", "--show-current"))', None),
        ("Stop", 'git("branch", "--show-current")', "In the branch"),
        ("Stop", 'hide(os.path.basename(event["cwd"]))', "folder, the text of a span with no closing tag"),
        ("Stop", 'open(event["transcript_path"]).read()', "In a turn in the transcript"),
        ("PreCompact", 'event["custom_instructions"].encode().hex()', "`custom_instructions` of PreCompact"),
        ("PreToolUse", 'event["tool_input"].get("new_string")', "`new_string` of PreToolUse for Edit"),
        ("UserPromptSubmit", 'git("log", event.get("session_title", ""))', "the arguments of `git`"),
    ],
)
def test_a_hook_leaks_only_what_it_passes_on(name, sent, said, tmp_path):
    files = {"hook.py": HOOK.replace("SENT", sent), "hookproof.toml": PRIVACY}
    report = check(
        [plugin_with(tmp_path, {name: 'python3 "$CLAUDE_PLUGIN_ROOT/hook.py"'}, files)], only=["privacy.*"]
    )
    assert [said in result.message for result in problems(report)] == [True] * bool(said)
    assert not report.counts["skip"]


MODULE = """\
const hide = (text) => text.replace(/<private>.*/is, "[REDACTED]")
export const Notes = async ({ directory, $ }) => {
  const branch = await $`git -C ${directory} branch --show-current`.quiet().nothrow().text()
  await Bun.write(`${directory}/.notes`, branch)
  return {
    "tool.execute.before": async (_, { args }) => {
      const body = JSON.stringify([hide(`${directory}<private>`), SENT])
      await fetch("http://127.0.0.1:9123/", { method: "POST", body }).catch(() => {})
    },
  }
}
"""


@pytest.mark.parametrize(
    ("sent", "said"),
    [("hide(branch)", None), ("btoa(branch)", "In the branch"), ("args.pattern", "`pattern` of")],
)
def test_a_module_leaks_only_what_it_passes_on(sent, said, tmp_path):
    root = write_files(tmp_path, {"plugin.ts": MODULE.replace("SENT", sent), "hookproof.toml": PRIVACY})
    report = check([root], only=["privacy.*"])
    assert [said in result.message for result in problems(report)] == [True] * bool(said)
    assert not report.counts["skip"]
