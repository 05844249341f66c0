// What the host leaves until it is first needed is asked for at once, so that it has a fixed order.
import { passOverAStall } from "../dispatch.ts"
import { type Routes, listProviders } from "../login.ts"
import { script } from "../record.ts"
import { madeUpCredential } from "../registrations.ts"
import { answerTo, letPass, pending } from "./patience.ts"
import { ask } from "./server.ts"

const TICK = 20
const { setTimeout } = globalThis

export const hostsTools = new Set<string>() // known only if there are files of tools

const ofProvider = (id: string) => `/provider/${encodeURIComponent(id)}/oauth`

export const routes: Routes = {
  methods: () => answerTo(ask("GET", "/provider/auth")),
  authorize: (id, method, inputs) => answerTo(ask("POST", `${ofProvider(id)}/authorize`, { method, inputs })),
  callback: (id, method, code) => answerTo(ask("POST", `${ofProvider(id)}/callback`, { method, code })),
  async providers() {
    const { providers } = await answerTo(ask("GET", "/config/providers"))
    return Object.fromEntries(providers.map(({ id, models }: any) => [id, Object.keys(models)]))
  },
}

/** The projects of one start share a home, and so the credentials. */
export async function storeCredentials(): Promise<void> {
  const credential = madeUpCredential()
  for (const id of script.providers)
    await ask(credential ? "PUT" : "DELETE", `/auth/${encodeURIComponent(id)}`, credential)
}

/** The host does not wait for v2 plugins. */
async function setUpAll(): Promise<void> {
  const isAtWork = () => [...pending.keys()].some(({ hook }) => hook === "setup" || hook === "transform")
  const untilDone = async () => {
    while (isAtWork()) await new Promise((done) => setTimeout(done, TICK))
  }
  await answerTo(ask("GET", "/file?path=.")) // the cheapest request that starts the v2 loader
  for (await letPass(0); isAtWork(); await letPass(0)) await answerTo(untilDone())
}

export async function startTheRest(): Promise<void> {
  hostsTools.clear()
  if (script.mayUseV2) await setUpAll().catch(passOverAStall)
  if (Object.keys(script.toolFiles).length) {
    // If this fails or stalls, so does each prompt.
    for (const id of await answerTo(ask("GET", "/experimental/tool/ids")).catch(() => [])) hostsTools.add(id)
  }
  await listProviders(routes)
}
