// A plugin's `auth` and `provider`, as both hosts call them.
import { type Plugin, begin, plugins } from "./dispatch.ts"
import { type Data, note, script } from "./record.ts"
import { type Runner, intercept, noteMadeUp, viewOf } from "./view.ts"

type Origin = Plugin["origin"]

const SECRETS = ["key", "access", "refresh", "metadata", "accountId", "enterpriseUrl"]
export const called = new Set<string>()
export const returned = new Map<string, any>() // the last result of each hook, by hook and provider

export const madeUpCredential = (): Data | undefined =>
  ({
    api: { type: "api", key: "made-up" },
    oauth: { type: "oauth", access: "made-up", refresh: "made-up", expires: Date.now() + 86_400_000 },
  })[script.credential as string]

export const withAuth = () => plugins.filter(({ hooks }) => hooks?.auth)
export const withModels = () => plugins.filter(({ hooks }) => hooks?.provider?.models)

function watching(object: any, isMadeUp: (key: string) => boolean, what: (key: string) => string): any {
  const get = (target: Data, key: string | symbol) => {
    if (typeof key === "string" && isMadeUp(key)) noteMadeUp(what(key))
    return Reflect.get(target, key)
  }
  return object && new Proxy(object, { get })
}

const credential = (stored: unknown) =>
  watching(
    stored,
    (key) => SECRETS.includes(key),
    () => "a credential",
  )

const catalogued = (provider: Data) => ({
  ...provider,
  models: watching(
    provider.models,
    (key) => !(key in provider.models) && !["then", "toJSON"].includes(key),
    () => "the provider's list of models",
  ),
})

function caller(origin: Origin, id: unknown, run: Runner) {
  return async (hook: string, work: () => unknown) => {
    called.add(`${hook} ${id}`)
    const result = await run(begin(hook, origin, String(id)), work)
    returned.set(`${hook} ${id}`, result)
    return result
  }
}

export function watchedAuth(origin: Origin, auth: any, run: Runner): any {
  const call = caller(origin, auth?.provider, run)
  const method = (each: Data) =>
    intercept(each, "authorize", async (authorize, inputs) => {
      const answers = watching(
        inputs,
        (key) => key in inputs,
        (key) => `the answer to \`${key}\``,
      )
      return intercept(await call("auth.authorize", () => authorize(answers)), "callback", (callback, code) =>
        call("auth.callback", () => (noteMadeUp("an authorization code"), callback(code))),
      )
    })
  const withLoader = intercept(auth, "loader", async (loader, stored, provider) => {
    const options = await call("auth.loader", () =>
      loader(async () => credential(await stored()), catalogued(provider)),
    )
    if (typeof options?.fetch === "function") note("own-fetch", origin)
    return options
  })
  return viewOf(withLoader, (value, key) =>
    key === "methods" && Array.isArray(value) ? value.map(method) : value,
  )
}

export const watchedProvider = (origin: Origin, provider: any, run: Runner) =>
  intercept(provider, "models", (models, given, { auth }) =>
    caller(
      origin,
      provider.id,
      run,
    )("provider.models", () => models(catalogued(given), { auth: credential(auth) })),
  )

export function noteRegistrations(origin: Origin, hooks: any): void {
  const methods = Array.isArray(hooks?.auth?.methods) ? hooks.auth.methods : []
  const summary = (each: any) => ({ type: String(each?.type), authorizes: Boolean(each?.authorize) })
  const named = (id: unknown) => (typeof id === "string" ? id : null)
  if (hooks?.auth)
    note("registered", {
      ...origin,
      key: "auth",
      id: named(hooks.auth.provider),
      methods: methods.map(summary),
    })
  if (hooks?.provider)
    note("registered", {
      ...origin,
      key: "provider",
      id: named(hooks.provider.id),
      methods: [],
      has_models: Boolean(hooks.provider.models),
    })
}
