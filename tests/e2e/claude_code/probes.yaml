# Some fixtures do nothing with what they get, so the real host shows no difference between them and their twins.
# A probe is added to both.
#
#   append   a last line for the hook
#   edit     pairs of old and new text, for every file
#   prints   what the broken one must then write to stderr
#   model    a text to look for in what the model is sent
#   before   events that come first
#   env      variables
#   server   the plugin gets a working server.py

claude.input.unknown-variable:
  the session from the environment, in Python:
    append: print(session, file=sys.stderr)
    prints: unknown
  an export that only the Bash tool gets:
    before: [SessionStart]
  an option in the manifest's spelling:
    edit: [['"title"', '"required": true, "title"']]
claude.input.unknown-value:
  a tool name in lower case, in Python: {append: 'print("guarding", file=sys.stderr)', prints: ""}
  jq without -r: {append: echo guarding >&2, prints: ""}
claude.input.not-received:
  read twice: {append: echo "$command" >&2, prints: ""}
  a here-document in its place:
    edit: [["sys.stdin.read()", "sys.stdin.read()\nprint(bool(event), file=sys.stderr)"]]
    prints: "False"
  in shell: {append: echo "$prompt" >&2, prints: ""}
  in Node: {append: console.error(event.tool_name), prints: undefined}
claude.launch.missing-file:
  a program in the plugin's bin, which is on the Bash tool's PATH alone:
    edit: [["|| true", "|| echo $? >&2"]]
    prints: "127"
  a helper that Python starts, with the error hidden:
    edit: [["capture_output=True)", "capture_output=True).returncode and print('failed', file=sys.stderr)"]]
    prints: failed
claude.launch.stream-device:
  in shell: {edit: [["; exit 0", '; echo "${input:+read}" >&2']], prints: ""}
  in Node, with the error swallowed: {edit: [["catch {}", "catch (error) { console.error(error.code) }"]], prints: ENXIO}
claude.load.frontmatter:
  a description that runs on without indentation: {model: Reviews code.}
  a blank line above it: {model: "tidy: Tidies"}
claude.wiring.not-run:
  the plugin's own server by its short name:
    server: true
    edit:
      - ['"notes-server"', '"python3", "args": ["${CLAUDE_PLUGIN_ROOT}/server.py"]']
      - ['"tool": "check"', '"tool": "add", "input": {"text": "a"}']
  a header variable that is not allowed: {env: {TOKEN: made-up}}
