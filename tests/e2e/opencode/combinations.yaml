# For each hook, changes to its output. `$` is the mark of the handler that makes the change.
chat.message:
  - output.parts[0].text += " $"
  - 'output.parts.push({ ...output.parts[0], id: output.parts[0].id + "$", text: "$" })'
  - 'output.parts.unshift({ type: "text", text: "$" })'
  - 'output.parts = [{ ...output.parts[0], text: "$" }]'
  - output.message.system = "$"
  - output.parts[0].ignored = true
  - 'output.parts[0] = { ...output.parts[0], text: "$", synthetic: true }'
  - output.parts[0].text = undefined
chat.params:
  - output.temperature = 0
  - 'output.options = { ...output.options, note: "$" }'
  - output.system = "$"
chat.headers:
  - output.headers.note = "$"
command.execute.before:
  - output.parts[0].text += " $"
  - 'output.parts.push({ type: "text", text: "$" })'
  - 'output.parts = [{ type: "text", text: "$" }]'
tool.definition:
  - output.description += " Be careful."
tool.execute.before:
  - output.args.command = "echo $"
  - 'output.args = { ...output.args, command: "echo $" }'
  - output.abort = "$"
  - output.args.extra = "$"
shell.env:
  - output.env.NOTE = "$"
  - 'output.env = { NOTE: "$" }'
tool.execute.after:
  - output.output += " $"
  - output.output = "$"
  - output.title = "$"
  - 'output.content?.push({ type: "text", text: "$" })'
  - 'output.content = [{ type: "text", text: "$" }]'
  - output.isError = true
  - 'output.metadata = { note: "$" }'
  - output.output = undefined
  - 'output.output = { text: "$" }'
experimental.chat.system.transform:
  - output.system.push("$")
  - output.system.push("$", "More.")
  - output.system[0] += " $"
  - output.system.unshift("$")
  - output.system = ["$"]
  - output.system.length = 0
  - output.system.push(null)
  - output.system.push(1)
experimental.chat.messages.transform:
  - output.messages[0].parts[0].text += " $"
  - 'output.messages.at(-1).parts.push({ type: "text", text: "$" })'
  - 'output.messages.push({ info: { role: "user", id: "msg_z" }, parts: [{ type: "text", text: "$" }] })'
  - 'output.messages.push({ info: { role: "assistant", id: "msg_z" }, parts: [{ type: "text", text: "$" }] })'
  - 'output.messages.push({ info: { role: "system" }, parts: [{ type: "text", text: "$" }] })'
  - 'output.messages.push({ role: "user", content: "$" })'
  - output.messages = []
experimental.session.compacting:
  - output.context.push("$")
  - output.context = ["$"]
  - output.prompt = "$"
  - output.prompt = ""
  - output.context = undefined
experimental.compaction.autocontinue:
  - output.enabled = false
  - output.text = "$"
experimental.text.complete:
  - output.text += " $"
  - output.text = ""
  - output.parts = ["$"]
