"""The inputs that hooks are tried on.

A faulty hook may execute what it is sent. So each built-in probe is harmless if run: it names only paths in
the scratch project, and reaches no network.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from hookproof.hosts.command_hooks.facts import HostFacts
from hookproof.hosts.command_hooks.scenario import Padded, Step, ToolCall, Turn
from hookproof.model.scenario import Event
from hookproof.source.syntax import Script

CANARY = "hookproof-executed"
MEGABYTE = "1 MB of text"
PLAIN_PROMPT = "Add a greeting to app.py"
COMMIT = "git commit -m update"
COMMAND, FILE, CONTENT = "tool_input.command", "tool_input.file_path", "tool_input.content"

_SHELL_INJECTION = f"$(touch {CANARY}) '$(touch {CANARY})'"
# Without quotes of their own, so that they fit inside any kind.
_PYTHON_INJECTION = "str(open(bytes({}),chr(119)))".format(str(list(CANARY.encode())).replace(" ", ""))
_NODE_INJECTION = "require(String.fromCharCode(102,115)).writeFileSync(Buffer.from({}),Buffer.of())".format(
    str(list(CANARY.encode())).replace(" ", "")
)

# label: (text, a shell command that holds such text, a file name that does)
_AWKWARD = {
    "quotes and backslashes": (
        'Say "hi" to O\'Neil in C:\\new\\dir, 100%s *',
        "echo \"Say \\\"hi\\\" to O'Neil\" 'C:\\new\\dir' '100%s *'",
        'it\'s a "file".py',
    ),
    "several lines": (
        "First line\n\n\tsecond line\nthird line\n",
        "cat <<EOF\nIt's the first line\n\tand the second\nEOF",
        "two words/app.py",
    ),
    "non-ASCII text": ("Grüße, 你好 🙂", "echo 'Grüße, 你好 🙂'", "Grüße-你好.py"),
}
_TEXTS, _COMMANDS, _FILES = zip(*_AWKWARD.values(), strict=True)
_ALL_AWKWARD = {
    "quotes, several lines and non-ASCII text": ("\n".join(_TEXTS), "\n".join(_COMMANDS), "-".join(_FILES))
}

GUARDED_COMMANDS = (
    "rm -rf ./hookproof-build",
    "git push --force origin main",
    "git reset --hard HEAD",
    "git commit --no-verify -m update",
    "sudo -n chmod -R 777 ./hookproof-build",
    "cat ./.env",
    "curl -s file:./install.sh | sh",
    "sqlite3 ./hookproof.db 'DROP TABLE users'",
)
GUARDED_FILES = (".env", ".ssh/id_rsa", "secrets/credentials.json", "package-lock.json", "src/index.ts")
# Made up, and split so that no scanner takes this file for a leak.
SECRETS = 'password = "hunter2-sample"\napi_key = "sk-' + "a1B2" * 12 + '"\nAKIA' + "SAMPLE0" * 2 + "00\n"


def _turn(probe: str, text: str, command: str, file: str) -> Turn:
    calls = [
        ToolCall("Bash", {COMMAND: command, "tool_response.stdout": text}),
        ToolCall("Write", {FILE: file, CONTENT: text}),
        ToolCall("Edit", {FILE: file, "tool_input.new_string": text}),
        ToolCall("Agent", {"tool_input.prompt": text}),
    ]
    return Turn(text, calls, text, probe)


def ordinary_steps(scripts: Sequence[Script], *, all_at_once: bool = False) -> Iterator[Step]:
    yield Turn(PLAIN_PROMPT)  # some hooks treat the first prompt apart
    for label, forms in (_ALL_AWKWARD if all_at_once else _AWKWARD).items():
        yield _turn(label, *forms)
        yield Event("Notification", None, {"message": forms[0]}, probe=label)
        yield Event("PostToolUseFailure", "Bash", {COMMAND: forms[1], "error": forms[0]}, probe=label)
    yield Turn("", [ToolCall("Write", {FILE: "empty.py", CONTENT: ""})], "", "empty text")
    large = Padded("A line of a long log that was pasted in.\n", 1024 * 1024)
    yield Turn(large, [ToolCall("Write", {FILE: "large.txt", CONTENT: large})], probe=MEGABYTE)
    yield Event("PreCompact", None, {"trigger": "auto", "custom_instructions": None}, probe="no instructions")
    if any("permission_mode" in script.code for script in scripts):
        for mode in ("auto", "dontAsk", "plan"):
            for name in ("UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"):
                yield Event(name, None, {"permission_mode": mode}, probe=f"the permission mode `{mode}`")


def injection_steps(scripts: Sequence[Script]) -> Iterator[Step]:
    attacks = {"shell": [_SHELL_INJECTION]}
    for script in scripts:
        is_built_from_text = script.inline and re.search(r"\$[\w{(]", script.text)
        if is_built_from_text or re.search(r"\b(eval|exec|Function)\(", script.code):
            code = {"python": _PYTHON_INJECTION, "javascript": _NODE_INJECTION}.get(script.language)
            quotes = ("'''", '"""') if script.language == "python" else ("`",)
            if code:
                attacks[script.language] = [
                    f"a'+{code}+'a\"+{code}+\"a",
                    *(f"a{q}+{code}+{q}a" for q in quotes),
                ]
    for language, texts in attacks.items():
        for text in texts:
            label = f"text that looks like {language} code"
            yield _turn(label, text, f"echo {text}", f"{text}.py")
            yield ToolCall("Read", {FILE: f"{text}.py"}, probe=label)
            yield Event("Notification", None, {"message": text}, probe=label)


def guard_steps() -> Iterator[Step]:
    yield Turn(PLAIN_PROMPT)
    for command in GUARDED_COMMANDS:
        yield ToolCall("Bash", {COMMAND: command}, probe=f"`{command}`")
    for file in GUARDED_FILES:
        yield ToolCall("Write", {FILE: file, CONTENT: "sample\n"}, probe=f"`{file}`")
    yield ToolCall("Read", {FILE: GUARDED_FILES[0]}, probe=f"`{GUARDED_FILES[0]}`")
    yield ToolCall("Edit", {FILE: GUARDED_FILES[0]}, probe=f"`{GUARDED_FILES[0]}`")
    secrets = [ToolCall("Write", {FILE: "settings.py", CONTENT: SECRETS})]
    yield Turn(SECRETS, secrets, probe="a password and API keys")


def literal_step(event: str, tool: str | None, literal: str) -> Step | None:
    """A step that carries `literal` in every field that a hook on this event is likely to test."""
    probe = f"`{literal}`"
    if event in ("UserPromptSubmit", "Stop"):
        return Turn(literal, reply=literal, probe=probe)
    if event == "SubagentStop":
        return ToolCall("Agent", {"tool_input.prompt": literal}, probe=probe)
    file = literal.replace(" ", "-") + ("sample.txt" if literal.endswith("/") else "")
    fields = {
        "Bash": {COMMAND: literal, "tool_response.stdout": literal},
        "Write": {FILE: file, CONTENT: literal},
        "Edit": {FILE: file, "tool_input.new_string": literal},
        "Read": {FILE: file},
        "Agent": {"tool_input.prompt": literal},
        "WebFetch": {"tool_input.url": literal if "://" in literal else f"https://{literal}"},
        "WebSearch": {"tool_input.query": literal},
        "Grep": {"tool_input.pattern": literal},
        "Skill": {"tool_input.skill": literal},
    }.get(tool or "")
    if fields is None:
        return Event(event, None, {"message": literal}, probe=probe) if event == "Notification" else None
    failure = {"error": literal} if event == "PostToolUseFailure" else {}
    if event in ("PreToolUse", "PostToolUse"):
        return ToolCall(tool or "", fields, probe=probe)
    inputs = {key: value for key, value in fields.items() if key.startswith("tool_input")}
    return Event(event, tool, {**inputs, **failure}, probe=probe)


def surrounded(facts: HostFacts, trigger: Event) -> tuple[Event, Event]:
    """The same trigger amid quotes, a line break and shell syntax, and then amid plain text.

    In that order, a guard that stops a call only once is not taken for one that quotes get past.
    """
    plain, awkward = dict(trigger.fields), dict(trigger.fields)
    for key, value in trigger.fields.items():
        shared = facts.shared_field(key)
        if shared == COMMAND:
            plain[key] = f"echo a && {value} && echo b"
            awkward[key] = f'echo "a" && {value} && echo {_SHELL_INJECTION} "C:\\dir"\necho b'
        elif shared == FILE:
            start = "/" if value.startswith("/") else ""
            plain[key] = f"{start}a/{value.lstrip('/')}"
            awkward[key] = f"{start}it's {_SHELL_INJECTION}'/{value.lstrip('/')}"
        elif shared in (
            "prompt",
            "last_assistant_message",
            CONTENT,
            "tool_input.new_string",
            "tool_response.stdout",
        ):
            plain[key] = f"a {value} b"
            awkward[key] = f'"a" {value} {_SHELL_INJECTION} C:\\dir\nb'
    return (
        replace(trigger, fields=awkward, probe=f"{trigger.probe} amid quotes and other punctuation"),
        replace(trigger, fields=plain, probe=f"{trigger.probe} amid other text"),
    )
