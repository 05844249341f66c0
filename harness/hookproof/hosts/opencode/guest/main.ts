// OpenCode, as far as a plugin can tell. Usage: bun main.ts SCRIPT.json
import { config, createClient, prompts, started } from "./client.ts"
import { elapse, installClock, pause, whenIdle } from "./clock.ts"
import { runCommand } from "./commands.ts"
import { Stalled, emit, notify, plugins } from "./dispatch.ts"
import { load, loadToolFiles } from "./loader.ts"
import { listProviders, logIn } from "./login.ts"
import { watchOutside } from "./outside.ts"
import { provideMissingPackages } from "./packages.ts"
import { addProbes } from "./probes.ts"
import { routes } from "./providers.ts"
import { type Data, describe, enterStep, frames, note, position, recorded, script } from "./record.ts"
import { runScript } from "./run_script.ts"
import { type Session, createSession, deleteSession } from "./state.ts"
import { customTools } from "./tools.ts"
import { type Turn, compact, prompt } from "./turn.ts"
import { setUpAll } from "./v2.ts"

const MOST_PAUSES = 30
const LEAVING = 50 // ms; `opencode run` was gone before a timer of that length fired

const exit = process.exit.bind(process)
const named = new Map<string, Session>()
const projects = new Map<string, typeof plugins>() // by folder, the instances of those that were left

const STEPS: Record<string, (step: any, session: Session) => unknown> = {
  Open: (step) =>
    named.set(
      step.session,
      createSession(
        step.session,
        { ...(step.title && { title: step.title }), ...(step.id && { id: step.id }) },
        !step.resumed,
      ),
    ),
  Turn: (step: Turn, session) => (step.arguments == null ? prompt : runCommand)(session, step),
  Compact: (_, session) => compact(session),
  Delete: (_, session) => deleteSession(session),
  Publish(step, session) {
    const { properties } = recorded(`event.${step.type}`)[0].event
    emit(step.type, "sessionID" in properties ? { ...properties, sessionID: session.info.id } : properties)
  },
  async OwnTools(_, session) {
    for (const tool of customTools().keys()) {
      const calls = [{ tool, args: {}, recording: "" }]
      await prompt(session, { parts: [{ type: "text", text: `Use ${tool}.` }], calls }).catch(() => {})
    }
  },
  EnterProject: (step) => enterProject(`${script.home}/${step.folder}`),
  LogIn: () => logIn(routes),
  Wait: (step) => elapse(step.seconds),
  RunScript: runScript,
  Exit: () => notify("dispose"),
  Gone: () => whenIdle(LEAVING).then(() => note("gone", {})),
}

async function attempt(work: () => unknown): Promise<boolean> {
  try {
    await work()
    return true
  } catch (error) {
    note("failed", { step: position.step, how: error instanceof Stalled ? "stalls" : "fails" })
    return false
  }
}

async function startPlugins(): Promise<void> {
  const { project, directory } = script
  const serverUrl = new URL("http://localhost:4096")
  const experimental_workspace = { register() {} }
  await load({
    client: createClient(),
    project,
    worktree: project.worktree,
    directory,
    experimental_workspace,
    serverUrl,
    $: Bun.$,
  })
  await notify("config", config)
}

async function start(): Promise<void> {
  await startPlugins()
  started.resolve()
  await setUpAll()
  await loadToolFiles()
  await listProviders(routes)
}

/** The host imports a module once, and calls its exports again for each project. */
async function enterProject(directory: string): Promise<void> {
  projects.set(script.directory, plugins.splice(0))
  const id = require("node:crypto").createHash("sha1").update(directory).digest("hex")
  Object.assign(script, { directory, project: { ...script.project, id, worktree: directory } })
  if (projects.has(directory)) plugins.push(...projects.get(directory)!)
  else await startPlugins()
}

/** A prompt that the plugin sends after a delay starts a turn, and so another pause. */
async function untilQuiet(): Promise<void> {
  for (let pauses = 0, sent = -1; sent !== prompts.sent && pauses < MOST_PAUSES; pauses++) {
    sent = prompts.sent
    await pause()
  }
}

async function play(): Promise<void> {
  const steps: Data[] = (await attempt(start)) ? script.steps : []
  for (const [index, step] of steps.entries()) {
    enterStep(index)
    await attempt(() => STEPS[step.kind](step, named.get(step.session)!))
    // A prompt follows its session's creation at once, and the host leaves without waiting for events.
    const isPromptedAtOnce = step.kind === "Open" && steps[index + 1]?.kind === "Turn"
    if (!isPromptedAtOnce && step.kind !== "Exit" && !step.last) await untilQuiet()
  }
  note("end", {})
  exit(0)
}

Error.stackTraceLimit = 30
process.on("unhandledRejection", (error) => note("stray", { error: describe(error) }))
process.on("uncaughtException", (error) => note("stray", { error: describe(error) }))
process.exit = (code) => (note("exit", { frames: frames() }), exit(code))
installClock()
watchOutside()
if (process.env.HOOKPROOF_LOOKUPS) require(script.lookups)
provideMissingPackages()
addProbes(script.install)
play()
