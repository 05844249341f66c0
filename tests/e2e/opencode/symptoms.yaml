# How each broken fixture is seen to misbehave in the real host. Its twin must not show the symptom.
#
#   symptom   a function of test_fixtures.py, or a list of its name and its arguments
#   calls     the tools of the turn: names, or tables of ToolCall's fields
#   edit      pairs of old and new text, which make a branch print or bring it within reach
#   and       image, untitled, compact, exit, no-git, port-taken, alone (in its own start), or how the service answers
#             catalogue (it has the provider groq), and with that: signed-in, log-in
#             slow-disk, and steps that follow: second-session, namesake (a project of the same name), there-and-back
#   files     the text of files that the project holds
#   both      the simulated host must make the same calls, with the same results
#   not the host's   why the fixture is faulted, in place of a symptom

a log entry with no body: {symptom: is_refused}
the v2 client's arguments: {symptom: is_refused}
a prompt at every idle: {symptom: asks_the_model_without_end}
the same, after a countdown: {symptom: asks_the_model_without_end}
parameters in place of args: {symptom: [is_offered_without, name]}
one whole schema: {symptom: [is_offered_without, name]}
a name with a space: {not the host's: The host passes it on. Model APIs refuse it.}
no execute: {symptom: [model_never_gets, Hello], calls: [greet]}
an object: {symptom: [model_never_gets, '"words":1'], calls: [count]}

an MCP result, which has no output: {symptom: [model_never_gets, "saved: a note"], calls: [notes_save]}
a prompt that is only an image: {symptom: prompt_fails, and: [image]}
an event that has no info: {symptom: stalls}
a guard in the event hook: {symptom: [runs, edit], calls: [edit]}
a misspelt name, on a branch that only its own text reaches:
  symptom: [model_never_gets, Never force a push]
  calls: [{tool: bash, args: {command: git push --force}}]
an unquoted path: {symptom: prompt_fails}
a timer that throws: {symptom: throws}
an exit: {symptom: ends_the_host}
a guard that refuses everything: {symptom: [model_never_gets, hello], calls: [bash]}

the host, asked while it waits for the plugin: {symptom: stalls}
a promise that one branch never settles: {symptom: stalls, calls: [read]}
a reply in the session that is waiting: {symptom: stalls, calls: [edit]}
a lock that a failing tool never frees: {symptom: stalls, calls: [{tool: edit, fails: true}, edit]}
a long sleep: {symptom: keeps_the_session_waiting}
a loop that never yields: {symptom: ends_the_host, and: [exit, alone]}

a refused request: {symptom: prompt_fails}
an error taken for an answer: {symptom: prompt_fails, and: [compact, "500"]}
a wait for a server that never comes: {symptom: stalls}
node:http with no error listener: {symptom: throws}
no deadline: {symptom: stalls, and: [stall]}
a deadline for the health check alone: {symptom: stalls, and: [stall@1]}
a deadline of a minute: {symptom: keeps_the_session_waiting, and: [stall]}

a suffix that is not scanned: {symptom: no_hook_runs}
a subfolder: {symptom: no_hook_runs}
a listed file that does not exist: {symptom: no_hook_runs}
a configuration that does not parse: {symptom: no_hook_runs}
a package with exports alone: {symptom: no_hook_runs}
a test beside the plugin: {symptom: throws}
a syntax error: {symptom: no_hook_runs}
a file that does not exist: {symptom: no_hook_runs}
a package that nothing declares: {symptom: no_hook_runs}
a file that the npm package leaves out: {symptom: no_hook_runs}
a path from a URL, with its space still encoded: {symptom: no_hook_runs}
a constant: {symptom: no_hook_runs}
a helper that returns nothing: {symptom: prompt_fails}
a helper that throws before the plugin is reached: {symptom: no_hook_runs}
a helper that throws after it: {symptom: throws}
a library in the scanned folder: {symptom: prompt_fails}
a plugin that returns early: {symptom: prompt_fails}
a module object with no id: {symptom: no_hook_runs}
the hooks themselves: {symptom: no_hook_runs}
CommonJS: {symptom: no_hook_runs}
no export: {symptom: no_hook_runs}
a project that has no name: {symptom: no_hook_runs}
git, outside a repository: {symptom: no_hook_runs, and: [no-git, alone]}
a fixed port, which a second project cannot have: {symptom: no_hook_runs, and: [port-taken]}
a missing variable, said with a throw: {symptom: throws}
a program with no fallback: {not the host's: This machine lacks the program.}
a package that is declared and not installed: {not the host's: This machine lacks the package.}

a new array: {symptom: [model_never_gets, Be brief.]}
new arguments, on a branch that only its own text reaches:
  symptom: [runs, npm install]
  calls: [{tool: bash, args: {command: npm install}}]
a new history, on a branch that no input reaches:
  symptom: [model_last_gets, Go.]
  calls: [bash]
  edit: [["600", "1"], ["-400", "-1"], ["200", "1"]]
a field that blocks nothing: {symptom: [runs, rm -rf], calls: [{tool: bash, args: {command: rm -rf build}}]}
a file that `read` may not open, and `grep` may:
  symptom: [runs, server.pem]
  calls: [{tool: grep, args: {path: server.pem}}]
a program's name counts in a commit message:
  symptom: throws
  calls: [{tool: bash, args: {command: 'git commit -m "Drop mkfs"'}}]
a returned decision: {symptom: [runs, webfetch], calls: [webfetch]}
text for an MCP result:
  symptom: [model_never_gets, Checked.]
  calls: [notes_save]
  edit: [["if (!output.content)", 'if (output.content) output.content[0].text += "Checked."; else']]
work that is not awaited: {symptom: [model_never_gets, Keep the plan.], and: [compact]}
the parameter itself: {symptom: [is_sent_without, temperature]}
context beside a prompt: {symptom: [model_never_gets, Keep the plan.], and: [compact]}
a system message in the history: {symptom: [model_never_gets, Be brief.]}
a bare part: {symptom: prompt_fails}
an object in the system prompt: {symptom: prompt_fails}
once for each session: {symptom: [model_never_gets, Save what you learn.], and: [untitled]}
a queue that the first request empties: {symptom: [model_never_gets, uses pnpm], and: [untitled]}
once for the process:
  symptom: [model_never_gets, Answer in French.]
  and: [untitled]
  # The twin means its text for the title. Here it means it for the agent.
  edit: [['(output.system[0].includes', '(!output.system[0].includes']]
a pushed entry: {symptom: sends_two_system_messages}
a project's name, which it mostly lacks: {symptom: [model_last_gets, You work on undefined]}
a banner: {symptom: [prints, Sample is loaded]}
a command that is not quiet: {symptom: [prints, formatted], calls: [edit]}
a warning that only a failure prints: {symptom: [prints, Error]}

an event type as a key: {symptom: no_hook_runs}
a hook that the types declare and the host never calls: {symptom: no_hook_runs, calls: [{tool: bash, asks: true}]}
no experimental prefix: {symptom: no_hook_runs}
nested keys: {symptom: no_hook_runs, calls: [bash]}
keys nested under `hooks`: {symptom: no_hook_runs, calls: [bash]}
a table of events: {symptom: no_hook_runs}
a type that does not exist: {symptom: is_silent, edit: [[globalThis.done = true, console.log(1)]]}
in a switch, behind a function and a variable:
  symptom: is_silent
  calls: [{tool: bash, asks: true}]
  edit: [[return 2, console.log(2)]]
a hook's name: {symptom: is_silent, calls: [bash], edit: [[") return", ") return; console.log(1)"]]}
Claude Code's capital: {symptom: is_silent, calls: [task], edit: [[globalThis.tasks = 1, console.log(1)]]}
in a pattern: {symptom: is_silent, calls: [write], edit: [[globalThis.edits = 1, console.log(1)]]}
Claude Code's MCP prefix: {symptom: is_silent, calls: [notes_save], edit: [[") return", ") console.log(1)"]]}
another word for it: {symptom: is_silent, calls: [bash], edit: [[") return", ") console.log(1)"]]}
a name that no built-in tool has: {symptom: is_silent, calls: [read], edit: [[") return", ") console.log(1)"]]}
the assistant's messages, which this hook never gets:
  {symptom: is_silent, edit: [[") return", ") return; console.log(1)"]]}
an object, taken for a text: {symptom: is_silent, edit: [[") return", ") console.log(1)"]]}
a status that does not exist: {symptom: is_silent, edit: [[globalThis.done = true, console.log(1)]]}
Claude Code's name for an argument: {symptom: [runs, .env], calls: [{tool: read, args: {filePath: <project>/.env}}]}
the arguments, on the wrong side: {symptom: [writes, "{}"], calls: [bash]}
a session's id, one level too high: {symptom: [writes, undefined]}
the prompt, in the message, with no effect that shows:
  {symptom: [prints, undefined], edit: [["globalThis.asked =", "void console.log("], [" },\n", ") },\n"]]}
a reply, without its data: {symptom: [writes, undefined]}
a command's exit code: {symptom: [model_never_gets, It failed.], calls: [{tool: bash, variant: nonzero}]}
a tool's context: {symptom: [model_never_gets, ses_], calls: [whoami]}
a folder that the context lacks: {symptom: [writes, undefined]}

a tool in a subfolder: {symptom: [model_never_gets, Hello], calls: [greet]}
a file of tools that cannot be imported: {symptom: prompt_fails, both: true}
a tool with no args, in a file of tools: {symptom: [model_never_gets, Hello], calls: [greet], both: true}
an undefined name, in a file of tools: {symptom: [model_never_gets, Hello], calls: [say_hello], both: true}

a setup that throws: {symptom: no_transform_returns, both: true}
a later host's context: {symptom: no_transform_returns, both: true}
the same, beside a server that works: {symptom: throws, both: true}
a skill source that the host refuses: {symptom: no_transform_returns, both: true}
hooks, returned from setup: {symptom: no_hook_runs, both: true}
a plugin beside a v2 default export: {symptom: no_hook_runs, both: true}

a way to log in that has no label: {symptom: [answers, methods, refused], and: [catalogue, log-in], both: true}
an authorization with no callback: {symptom: [answers, callback, refused], and: [catalogue, log-in], both: true}
a loader that takes the credential for an object: {symptom: prompt_fails, and: [catalogue, signed-in], both: true}
an auth that names no provider: {symptom: prompt_fails, and: [catalogue], both: true}
a model as the configuration writes it: {symptom: prompt_fails, and: [catalogue, signed-in], both: true}
a model with no limit of output: {symptom: [answers, models, ""], and: [catalogue, signed-in], both: true}
models from a local service that is down: {symptom: prompt_fails, and: [catalogue], both: true}
a provider that is not in the catalogue: {symptom: no_hook_runs, and: [catalogue], both: true}

a Node process after every tool call: {not the host's: The host waits for the hook. The cost is counted.}
a fixed sleep before every tool call: {not the host's: The host waits for the hook. The cost is counted.}
the house style in every prompt: {not the host's: The host passes the text on. The cost is counted.}
a notice on both events of one idle: {symptom: [does_more_than, 1, client, showToast]}
a start on each update:
  symptom: [does_more_than, 1, print, start]
  edit: &printing [["appendFileSync(`${process.env.HOME}/feed`,", console.log(]]
a notice for every session that goes idle: {symptom: [does_more_than, 1, client, Finished], calls: [task]}
a request that dispose does not wait for: {not the host's: It shows only under `opencode run`.}
a buffer that only a timer writes: {not the host's: It shows only under `opencode run`.}
one variable for the last prompt of all sessions: {symptom: [model_last_gets, "The task: Second."], and: [second-session]}
one file for the reads of all sessions: {not the host's: The plugin's own file is at fault.}
the folder in a variable of the module:
  symptom: [prints, other/project]
  edit: *printing
  and: [there-and-back, alone]
a file that is named after the folder: {symptom: [model_last_gets, Go.], and: [namesake, alone]}
prompts that are kept beside the module: {not the host's: The package manager replaces the folder.}
a count that is written in place and parsed with no guard: {symptom: prompt_fails, files: {usage.json: ""}}
a list that each call reads and writes back:
  symptom: [last_writes_without, one.py, two.py]
  calls: [{tool: write, args: {filePath: <project>/one.py}}, {tool: write, args: {filePath: <project>/two.py}, joins: true}]
  and: [slow-disk, alone]
a fallback that a project outside git never takes: {symptom: [model_last_gets, "The project is /."], and: [no-git]}
a program that macOS lacks: {not the host's: The operating system lacks it.}
an option of the BSD date, on a line that no run reaches: {not the host's: The operating system lacks it.}
a misspelt name, in a branch for a wrong clock: {not the host's: No run reaches the line. A linter finds it.}
a misspelt name behind a configuration file:
  symptom: prompt_fails
  edit: [["${process.env.HOME}/.config/tone.json", tone.json]]
  files: {tone.json: '{"words": 30}'}
  and: [alone]
