// A shell command of the scenario's own. It is started with what `Bun.spawn` was before anyone watched it.
import { type Data, fs, note, position, script } from "./record.ts"

const { spawnSync } = Bun
const env = { ...process.env }
const FOLDERS: Data = { "<plugin>": script.install, "<tmp>": env.TMPDIR }

export function runScript({ command, time_limit }: Data): void {
  const text = command.replace(/<\w+>/g, (name: string) => FOLDERS[name] ?? name)
  // The host counts as alive while its record changes, and this blocks it.
  const until = fs.statSync(script.records).mtimeMs / 1000 + time_limit
  fs.utimesSync(script.records, until, until)
  const done = spawnSync(["bash", "-c", text], { cwd: script.directory, env, timeout: time_limit * 1000 })
  const streams = { stdout: String(done.stdout), stderr: String(done.stderr) }
  note("script", { step: position.step, exit: done.exitCode, hung: Boolean(done.exitedDueToTimeout), ...streams })
}
