// The real OpenCode loads this as its first plugin. From inside the host's process it plays each script.
import { PAUSE, cancelAll, installClock } from "../clock.ts"
import { Stalled, plugins, toolFiles } from "../dispatch.ts"
import { ownPorts, watchOutside } from "../outside.ts"
import { type Data, current, describe, enterStep, follow, frames, fs, isPluginRunning } from "../record.ts"
import { note, position, script } from "../record.ts"
import { prompts } from "./client.ts"
import { observerHooks, outcomes } from "./observer.ts"
import { answerTo, atWork, letPass, overlookProcesses, pending } from "./patience.ts"
import { Refused, ask, tell } from "./server.ts"
import { startTheRest, storeCredentials } from "./start.ts"
import { STEPS, sessions } from "./steps.ts"
import { forgetTools, serveTheHost } from "./tools.ts"
import { interceptImports, noteModules } from "./wrap.ts"

const MOST_PAUSES = 30
// The hook whose output the host reads next after each of these.
const READ_AFTER: Data = {
  "chat.message": "chat.message",
  "experimental.chat.messages.transform": "experimental.chat.messages.transform",
  "chat.headers": "experimental.chat.system.transform",
}

const exit = process.exit.bind(process)

/** A step went wrong, and neither a throw nor the scenario says why: the host refused what a hook made. */
function noteRejection(step: Data, throws: number): void {
  const hook = READ_AFTER[outcomes.lastHook]
  const [why] = outcomes.errors.splice(0)
  if (why && hook && throws === outcomes.throws && !step.fails && outcomes.changed.has(hook))
    note("rejected", { hook, why: why.split("\n")[0] })
}

async function attempt(step: Data, work: () => Promise<unknown>): Promise<boolean> {
  const { throws } = outcomes
  Object.assign(outcomes, { errors: [], lastHook: "", changed: new Set() })
  prompts.inThisStep = 0
  overlookProcesses()
  try {
    await work()
    return true
  } catch (error) {
    if (!(error instanceof Stalled || error instanceof Refused)) throw error
    note("failed", { step: position.step, how: error instanceof Stalled ? "stalls" : "fails" })
    if (error instanceof Refused) outcomes.errors.push(`the host answers ${error.message}`)
    // As the user would, so that the next step can still be tried.
    for (const id of error instanceof Stalled ? atWork : [])
      ask("POST", `/session/${id}/abort`).catch(() => {})
    return false
  } finally {
    noteRejection(step, throws)
  }
}

/** A prompt that the plugin sends after a delay starts a turn, and so another pause. */
async function untilQuiet(): Promise<void> {
  for (let pauses = 0, sent = -1; sent !== prompts.inThisStep && pauses < MOST_PAUSES; pauses++) {
    sent = prompts.inThisStep
    await letPass(PAUSE)
  }
}

async function play(): Promise<void> {
  fs.writeFileSync(process.env.OPENCODE_CONFIG!, JSON.stringify(script.config))
  for (const stream of [1, 2]) fs.writeSync(stream, script.mark)
  note("host", { version: (await ask("GET", "/global/health")).version })
  await storeCredentials()
  const opens = await attempt({}, () => answerTo(ask("GET", "/path")))
  noteModules()
  const steps: Data[] = opens && (await attempt({}, startTheRest)) ? script.steps : []
  for (const [index, step] of steps.entries()) {
    enterStep(index)
    await attempt(step, () => STEPS[step.kind](step, sessions.get(step.session)!))
    const isPromptedAtOnce = step.kind === "Open" && steps[index + 1]?.kind === "Turn"
    if (!isPromptedAtOnce && step.kind !== "Exit" && !step.last) await untilQuiet()
  }
  note("end", {})
}

async function playAll(): Promise<void> {
  while (true) {
    await play()
    const { next } = await tell("/next", {})
    if (!next) exit(0)
    await answerTo(ask("POST", "/instance/dispose")).catch(() => {})
    for (const kept of [pending, atWork, sessions, outcomes.results]) kept.clear()
    plugins.length = toolFiles.found.length = 0
    forgetTools()
    cancelAll()
    follow(next)
  }
}

function start(): void {
  Error.stackTraceLimit = 30
  const stray = (error: unknown) => note("stray", { error: describe(error) })
  if (script.watches) process.on("unhandledRejection", stray).on("uncaughtException", stray)
  process.exit = (code) => (note("exit", { frames: frames() }), exit(code))
  ownPorts.add(script.hostPort)
  // Later scripts may need these, and the host has loaded them anyway.
  const { usesLibraries } = script
  Object.assign(script, { usesLibraries: true, usesStreams: true })
  installClock(() => Boolean(current.getStore()))
  watchOutside(isPluginRunning)
  script.usesLibraries = usesLibraries
  serveTheHost()
  interceptImports()
  playAll().catch((error) => (note("broken", { why: String(error?.stack ?? error) }), exit(1)))
}

let hasStarted = false

export async function Observer(): Promise<Data> {
  if (hasStarted) return observerHooks()
  hasStarted = true
  setImmediate(start)
  return {}
}
