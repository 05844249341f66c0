// The host's side of logging in, and of setting up the providers of models.
import { awaited } from "./dispatch.ts"
import type { Routes } from "./login.ts"
import { type Data, copy, recorded, script } from "./record.ts"
import { madeUpCredential, watchedAuth, watchedProvider, withAuth, withModels } from "./registrations.ts"
import { METHODS, MODEL, misfit, validated } from "./shapes.ts"

const pending = new Map<string, Data>()
let setUp: Promise<Record<string, string[]>> | undefined

const auths = () => withAuth().map(({ origin, hooks }) => watchedAuth(origin, hooks.auth, awaited))
const authsById = () => new Map(auths().map((auth) => [auth.provider, auth]))

function catalogueEntry(id: string): Data {
  const [provider] = recorded("provider.models")
  for (const model of Object.values<Data>(provider.models)) model.providerID = id
  return { ...provider, id, name: id }
}

const soundModels = ({ models }: Data) =>
  Object.entries<Data>(models).filter(([, model]) => !misfit(model, MODEL, ""))
const shown = (provider: Data) => copy({ ...provider, models: Object.fromEntries(soundModels(provider)) })

async function setUpProviders(): Promise<Record<string, string[]>> {
  const catalogue = new Map<string, Data>(script.providers.map((id: string) => [id, catalogueEntry(id)]))
  const auth = madeUpCredential()
  for (const { origin, hooks } of withModels()) {
    const provider = catalogue.get(validated(hooks.provider.id, "string"))
    if (!provider) continue
    const models = await watchedProvider(origin, hooks.provider, awaited).models(shown(provider), { auth })
    const named = ([id, model]: [string, Data]) => [id, { ...model, id, providerID: provider.id }]
    provider.models = Object.fromEntries(Object.entries<Data>(models).map(named))
  }
  for (const registration of auths()) {
    const provider = catalogue.get(validated(registration.provider, "string"))
    if (provider && auth && registration.loader) await registration.loader(async () => auth, shown(provider))
  }
  const connected = auth ? [...catalogue.values()] : []
  for (const model of connected.flatMap(({ models }) => Object.values<Data>(models))) {
    validated(model, { api: {}, ...(model.variants === undefined && { capabilities: {} }) })
  }
  return Object.fromEntries(connected.map((each) => [each.id, soundModels(each).map(([id]) => id)]))
}

export const routes: Routes = {
  async methods() {
    const named = [...authsById()].filter(([id]) => id !== undefined)
    return Object.fromEntries(named.map(([id, auth]) => [id, validated(auth.methods, METHODS)]))
  },
  async authorize(id, index, inputs) {
    const method = authsById().get(id).methods[index]
    for (const { type, key, validate } of method.prompts || [])
      if (type === "text" && key in inputs && validate?.(inputs[key]))
        throw new Error("The answer is not valid.")
    pending.set(id, await method.authorize(inputs))
    return { method: pending.get(id)!.method }
  },
  async callback(id, _, code) {
    return validated(await pending.get(id)!.callback(code), { type: "success" })
  },
  providers: () => (setUp ??= setUpProviders()),
}
