// A plugin that prints what a v2 `setup` and a `provider` are given, as the recorder does for hooks.
const print = (hook: string, args: unknown) => console.log(JSON.stringify({ hook, args }))

async function setup(context: any): Promise<void> {
  const lists: Record<string, unknown> = {}
  for (const domain of ["agent", "command", "reference", "skill"]) {
    await context[domain].transform((draft: any) => void (lists[domain] = draft.list()))
    await context[domain].reload()
  }
  print("setup", [lists])
}

const models = async (provider: any) => (print("provider.models", [provider]), provider.models)

export default { id: "registrar", setup, server: async () => ({ provider: { id: "recorded", models } }) }
