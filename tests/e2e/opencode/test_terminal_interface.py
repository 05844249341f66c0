"""What the contracts say of the terminal interface holds in the real one."""

import json
import sys
from contextlib import closing
from pathlib import Path

import pytest

from hookproof.engine.lab import Lab
from hookproof.fakes.chat_api import ModelReply
from hookproof.fakes.http import FakeService
from hookproof.hosts.opencode import stage
from hookproof.hosts.opencode.ready_sandbox import setting_for
from hookproof.hosts.opencode.real import configure
from hookproof.hosts.opencode.real.behaviours import project_with
from hookproof.hosts.opencode.real.host import RealHost
from hookproof.hosts.opencode.scenario import OpenCodeScenario, OpenCodeWorld

pytestmark = pytest.mark.real_host

PLUGIN = """const log = (text) => require("node:fs").appendFileSync("log", text + "\\n")
export const P = async ({ $ }) => ({
  async "chat.message"() {
    console.log("FROM-THE-CONSOLE")
    await $`/bin/echo FROM-A-PROGRAM`
    setTimeout(() => { log("timer"); throw new Error("FROM-A-TIMER") })
  },
  async event({ event: { type } }) {
    if (type === "session.idle" || type === "session.deleted") { log(type); throw new Error("FROM-AN-EVENT") }
  },
  async dispose() {
    log("dispose")
    await Bun.sleep(60_000)
    log("disposed")
  },
})
"""
# Shows the screen on standard output, and presses Ctrl-C from the end of the turn on.
AT_A_TERMINAL = """import contextlib, os, pathlib, pty, select, sys
pid, terminal = pty.fork()
if not pid:
    os.execv(sys.argv[1], sys.argv[1:])
(log := pathlib.Path("log")).touch()
with contextlib.suppress(OSError):
    while True:
        if select.select([terminal], [], [], 1)[0]:
            os.write(1, os.read(terminal, 65536) or sys.exit())
        elif log.read_text().endswith("idle\\n"):
            os.write(terminal, b"\\x03")
"""


def test_prints_reach_the_screen_errors_do_not_and_dispose_is_cut_off(tmp_path):
    model = FakeService(lambda _: ModelReply().reply())
    with Lab(host="real") as lab, closing(model):
        host = RealHost(project_with(tmp_path, PLUGIN), lab)
        with lab.sandboxes.open(host.readable) as (box, folder):
            places = stage.lay_out(folder, host.plugin, OpenCodeWorld(), host.projects, is_real=True)
            configure.prepare_project(host.plugin, OpenCodeScenario("none", []), places)
            with setting_for(box, places, OpenCodeWorld(), host.toolchain) as setting:
                setting.env |= configure.prepare_launch(places, host.program, model.listen(box.bind()))
                Path(setting.env["OPENCODE_CONFIG"]).write_text(json.dumps({}))  # without the driver
                argv = [str(Path(sys.executable).resolve()), "-I", "-c", AT_A_TERMINAL, host.program]
                ended, _ = setting.run([*argv, "--prompt", "Go."], lambda _: 55, keeps_files=False)
            log = (places.project / "log").read_text().split()

    assert ended.ending == "exited"
    assert log == ["timer", "session.idle", "dispose"]
    assert "FROM-THE-CONSOLE" in ended.stdout and "FROM-A-PROGRAM" in ended.stdout
    assert "FROM-A-TIMER" not in ended.stdout and "FROM-AN-EVENT" not in ended.stdout
