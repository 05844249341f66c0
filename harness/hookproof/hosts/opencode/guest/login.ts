// What a user's client asks of either host, to log in and to list models.
import { type Plugin, Stalled, passOverAStall } from "./dispatch.ts"
import { type Data, note, script } from "./record.ts"
import { called, returned, withAuth, withModels } from "./registrations.ts"
import { AUTHORIZATION, METHODS, MODEL, misfit } from "./shapes.ts"

/** The routes of the host's server. Each rejects where the host answers with an error. */
export interface Routes {
  methods(): Promise<Record<string, Data[]>>
  authorize(id: string, method: number, inputs: Data): Promise<Data>
  callback(id: string, method: number, code: string): Promise<Data>
  providers(): Promise<Record<string, string[]>> // the models that the user can choose
}

/** Nothing, if the host refuses. */
async function answerOf<Value>(route: string, request: Promise<Value>): Promise<Value | undefined> {
  const answer = await request.catch((error) =>
    error instanceof Stalled ? Promise.reject(error) : undefined,
  )
  if (script.providers.length) note("answer", { route, answer: answer ? "ok" : "refused" })
  return answer
}

function blame(plugin: Plugin | undefined, hook: string, why: string | undefined): void {
  if (plugin && why) note("registration-refused", { ...plugin.origin, hook, why })
}

const typedAt = (prompt: Data) =>
  prompt.type === "select" ? prompt.options[0]?.value : prompt.placeholder || "sample"

const isAsked = ({ when }: Data, inputs: Data) =>
  !when || (when.key in inputs && (inputs[when.key] === when.value) === (when.op === "eq"))

async function tryOAuth(routes: Routes, id: string, index: number, prompts: Data[]): Promise<void> {
  const plugin = withAuth().findLast(({ hooks }) => hooks.auth.provider === id)
  const inputs: Data = {}
  for (const prompt of prompts) if (isAsked(prompt, inputs)) inputs[prompt.key] = typedAt(prompt)
  const key = `auth.authorize ${id}`
  for (const kept of [called, returned]) kept.delete(key)
  const answer = await answerOf("authorize", routes.authorize(id, index, inputs))
  const why = returned.has(key)
    ? misfit(returned.get(key), AUTHORIZATION, "authorize()")
    : misfit(plugin?.hooks.auth.methods[index], { authorize: "function" }, `methods[${index}]`)
  blame(plugin, "auth.authorize", why)
  if (answer?.method === "code") await answerOf("callback", routes.callback(id, index, "made-up"))
  else if (plugin && !why && answer) note("awaits-browser", plugin.origin)
  else if (plugin && !why && !called.has(key)) note("not-started", plugin.origin)
}

export async function logIn(routes: Routes): Promise<void> {
  const offered = await answerOf("methods", routes.methods())
  for (const plugin of offered ? [] : withAuth())
    blame(plugin, "auth.methods", misfit(plugin.hooks.auth.methods, METHODS, "methods"))
  for (const id of script.providers) {
    for (const [index, { type, prompts }] of (offered?.[id] ?? []).entries())
      if (type === "oauth") await tryOAuth(routes, id, index, prompts || []).catch(passOverAStall)
  }
}

/** Of the models that a plugin gave, the first that is not among those listed and has a fault. */
function faultOfModels(id: string, listed: string[]): string | undefined {
  const left = Object.entries(returned.get(`provider.models ${id}`) ?? {}).filter(
    ([name]) => !listed.includes(name),
  )
  const faults = left.map(([name, model]) => misfit(model, MODEL, `models()["${name}"]`))
  return script.credential ? faults.find(Boolean) : undefined
}

function faultOfProvider({ id, models }: Data): string | undefined {
  const key = `provider.models ${id}`
  if (!script.providers.includes(id)) return misfit(id, "string", "provider.id")
  if (!returned.has(key)) return misfit(models, "function", "provider.models")
  return misfit(returned.get(key), {}, "models()") ?? faultOfModels(id, [])
}

/** The host sets its providers up once, at the first need. If that fails, so does each prompt. */
export async function listProviders(routes: Routes): Promise<void> {
  if (!script.providers.length && !withAuth().length && !withModels().length) return
  returned.clear()
  const listed = await answerOf("providers", routes.providers())
  for (const id of listed && script.credential ? script.providers : [])
    note("answer", { route: "models", answer: listed![id]?.join(" ") ?? "" })
  for (const plugin of listed ? [] : withAuth()) {
    const shape = { provider: "string", ...(script.credential && { "loader?": "function" }) }
    blame(plugin, "auth", misfit(plugin.hooks.auth, shape, "auth"))
  }
  for (const plugin of withModels()) {
    const { provider } = plugin.hooks
    if (listed) blame(plugin, "provider.models", faultOfModels(provider.id, listed[provider.id] ?? []))
    else blame(plugin, "provider", faultOfProvider(provider))
  }
}
