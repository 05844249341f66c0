"""Which lines of an OpenCode plugin ran, and that its probes change nothing."""

import pytest

from harness.coverage.marked import assert_as_marked
from hookproof.coverage import meter
from hookproof.engine.lab import Lab
from hookproof.hosts.opencode.discover import discover
from hookproof.hosts.opencode.host import OpenCodeHost
from hookproof.hosts.opencode.plugin import LoadedPlugin
from hookproof.hosts.opencode.scenario import Open, OpenCodeScenario, ToolCall, Turn
from support import needs_bun, write_files

pytestmark = needs_bun

PLUGIN = {
    ".opencode/plugins/guard.ts": """import type { Plugin } from "@opencode-ai/plugin"
import { Counter } from "../lib/counter.js"
interface Options {
  limit: number
}
declare const absent: string
const counter = new Counter() // ran
export const Guard: Plugin = async () => { // ran
  return { // ran
    "tool.execute.before": async (input, output) => {
      if (input.tool === "never") // ran
        await import("../lib/never.ts") // missed
      else if ("😀" && output.args.absent) return // ran
      else console.log(input.tool, counter.add()) // ran
      outer: for (const n of [1, 2]) // ran
        switch (n) { // ran
          case 1:
            continue outer // ran
          case 3:
            break // missed
        }
      const é = "😀"; if (é) output.args.absent.deeper // ran
      console.log("after the throw") // missed
    },
  }
}
""",
    ".opencode/lib/counter.js": """export class Counter { // ran
  count = 0
  add() {
    return ++this.count // ran
  }
  reset() {
    this.count = 0 // missed
  }
}
""",
    ".opencode/lib/never.ts": "export const never = 1 // missed\n",
}


def play(root, files):
    plugin = LoadedPlugin(next(discover(str(write_files(root, files)))))
    with Lab() as lab:
        steps = [Open(), Turn(["Go"], calls=[ToolCall("bash")])]
        return OpenCodeHost(plugin, lab).play(OpenCodeScenario("test", steps))


def test_each_line_is_told_exactly(tmp_path):
    trace = play(tmp_path / "a (b)+", PLUGIN)

    assert_as_marked(trace.coverage, PLUGIN)
    assert all(run.reached for run in trace.runs)


def test_probes_change_no_result_line_or_column(tmp_path, monkeypatch):
    def outcome():
        trace = play(tmp_path, PLUGIN)
        reads = [(note["path"], note["frames"], note["column"]) for note in trace.noted("read")]
        errors = [call.error for call in trace.calls if call.error]
        assert reads and errors
        return [(run.result, run.completed.stdout) for run in trace.runs], reads, errors

    measured = outcome()
    monkeypatch.setattr(meter, "IS_ON", False)

    assert measured == outcome()


@pytest.mark.parametrize(
    ("source", "why"),
    [
        ("const hooks = {}\nmodule.exports = { default: async () => hooks }\n", "CommonJS"),
        ("const a = 1\nexport const Guard = async ( => {\n", "cannot parse"),
    ],
)
def test_what_gets_no_probes_has_a_reason_and_no_figure(source, why, tmp_path):
    coverage = play(tmp_path, {".opencode/plugins/guard.js": source}).coverage

    assert why in coverage.unmeasured[".opencode/plugins/guard.js"] and not coverage.lines
