import type { Plugin } from "@opencode-ai/plugin"

export const Guard: Plugin = async () => ({
  "tool.execute.before": async (input, output) => {
    if (input.tool === "read" && output.args.filePath.endsWith(".env")) throw new Error("Do not read .env files")
  },
  "experimental.chat.system.transform": async (_, output) => {
    output.system[output.system.length - 1] += "\nNever read .env files."
  },
})
