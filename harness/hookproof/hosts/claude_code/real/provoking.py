"""The shortest way to each event."""

import uuid
from typing import Any

from hookproof.hosts.claude_code.discover import SETTINGS
from hookproof.hosts.claude_code.facts import FACTS
from hookproof.hosts.claude_code.real.calls import uses_for
from hookproof.hosts.claude_code.real.journal import Use, UserAction
from hookproof.hosts.claude_code.real.options import OWN_COMMAND, OWN_SHELL_COMMAND, OWN_TOOL
from hookproof.hosts.claude_code.real.session import RealSession
from hookproof.hosts.command_hooks.scenario import ToolCall
from hookproof.model.scenario import Event
from hookproof.sandbox.notes import read_note
from hookproof.sandbox.project import subfolder_of, write_inside

_INTERACTIVE = "only an interactive session has it"


def lead_to(session: RealSession, event: Event, asked: dict[str, Any], exchange: UserAction) -> str | None:
    cause = asked.get("source") or asked.get("reason") or asked.get("trigger") or event.variant
    match event.name, cause:
        case ("SessionStart", "startup") | ("InstructionsLoaded", _):
            session.begin(exchange)
        case "Setup", _:
            session.begin(exchange, f"--{cause}" if cause == "maintenance" else "--init")
        case "SessionStart", "resume" | "fork":
            session.resume(exchange, *["--fork-session"] * (cause == "fork"))
        case "SessionStart" | "SessionEnd", "clear":
            session.clear(exchange)
        case "SessionEnd", "other":
            session.open()
            session.end(exchange)
        case "PreCompact" | "PostCompact", "auto":
            session.fill_up(exchange)
        case ("SessionStart", "compact") | ("SubagentStop", "compaction") | ("PreCompact" | "PostCompact", _):
            session.compact(exchange, str(asked.get("custom_instructions") or ""))
        case ("SessionStart" | "SessionEnd" | "StatusLine", _):
            return _INTERACTIVE
        case "TeammateIdle", _:
            return "only a team of agents has it"
        case "Notification", _ if asked["notification_type"] != "elicitation_response":
            return _INTERACTIVE
        case "ConfigChange" | "FileChanged" | "DirectoryAdded", _:
            session.open(with_turn=True)
            session.driver.expect(exchange)
            _act_outside(session, event.name, asked)
        case _:
            session.open(with_turn=event.name.endswith("ModelSwitch"))
            _script(session, event, asked, exchange)
            if prompt := _prompt(event, asked):
                session.say(prompt[0], exchange)
            else:
                session.run(exchange)
    return None


def _act_outside(session: RealSession, name: str, asked: dict[str, Any]) -> None:
    """What the user does between two turns."""
    project, word = session.driver.setting.places.project, uuid.uuid4().hex[:8]
    if name == "DirectoryAdded":
        write_inside(project, project / word / "notes.txt", "Notes.\n")
        session.driver.control("register_repo_root", directory=str(project / word))
    elif name == "FileChanged":
        write_inside(project, project / asked["file_path"], f"{word}\n", append=True)
    else:
        write_inside(project, project / SETTINGS[1], (read_note(project / SETTINGS[1]) or "{}") + "\n")


def _prompt(event: Event, asked: dict[str, Any]) -> list[str]:
    match event.name:
        case "UserPromptSubmit":
            return [str(asked["prompt"])]
        case "UserPromptExpansion":
            return [f"/{event.fields.get('command_name', OWN_COMMAND)} {asked['command_args']}"]
        case "PreModelSwitch" | "PostModelSwitch":
            return [f"/model {event.fields.get('to_model', asked['requested_model'])}"]
    return []


def _script(session: RealSession, event: Event, asked: dict[str, Any], exchange: UserAction) -> None:
    """What the model does in the turn that leads to the event."""
    name, places = event.name, session.driver.setting.places
    if asked.get("stop_hook_active"):
        exchange.continues = name
    if name in ("Stop", "MessageDisplay"):
        exchange.reply = str(asked.get("last_assistant_message", asked.get("delta")))
    elif name in ("StopFailure", "Interrupt"):
        exchange.mishap = "error" if name == "StopFailure" else "interrupt"
    elif name.startswith(("Elicitation", "Notification")):
        question = str(asked.get("message", "Your name?"))
        exchange.uses = [Use(OWN_TOOL, {}, decision="allow", elicits=question)]
    elif name == "PreSkillShellCommand":
        skill = f"---\nallowed-tools: Bash\n---\n!`{asked['tool_input'].get('command')}`\n"
        write_inside(places.world, session.driver.setting.folder / "plugin/commands/shell.md", skill)
        session.driver.control("reload_plugins")
        exchange.uses = [Use("Skill", {"skill": OWN_SHELL_COMMAND}, decision="allow")]
    elif name == "CwdChanged":
        there_and_back = (subfolder_of(places.project).name, "..")
        exchange.uses = [Use("Bash", {"command": f"cd {to}"}, decision="allow") for to in there_and_back]
    elif name.startswith("Task"):
        task = {"subject": asked["task_subject"], "description": asked["task_description"]}
        made = sum(
            s.name == "PostToolUse" and s.payload["tool_name"] == "TaskCreate"
            for s in session.driver.sightings
        )
        exchange.uses = [Use("TaskCreate", task, decision="allow")]
        if name == "TaskCompleted":
            exchange.uses = [
                *exchange.uses,
                Use("TaskUpdate", {"taskId": str(made + 1), "status": "completed"}),
            ]
    elif name.startswith("Worktree"):
        entry, leave = {"name": asked.get("name", "feature")}, {"action": "remove", "discard_changes": True}
        exchange.uses = [
            Use("EnterWorktree", entry, decision="allow"),
            Use("ExitWorktree", leave, decision="allow"),
        ]
    elif name.startswith("Subagent"):
        exchange.uses = [_subagent(asked, [], ToolCall("Agent"))]
    elif FACTS.events[name].about_a_tool or name == "PostToolBatch":
        fields = {
            k: v for k, v in event.fields.items() if k.startswith(("tool_input", "tool_response", "error"))
        }
        inner = [ToolCall("Bash")] if asked.get("tool_name") == "Agent" else []
        call = ToolCall(asked.get("tool_name", "Bash"), fields, name == "PostToolUseFailure", inner)
        uses = list(uses_for([call], places, event.variant))
        if name == "PermissionRequest":  # the host may let the first call pass, and must ask about the second
            uses += uses_for([call], places, event.variant)
        for use in (
            use for use in uses if use.call and name.startswith(("Permission", "PostToolUseFailure"))
        ):
            use.input = asked["tool_input"]  # these have recordings of their own
        uses[-1].decision = {"PreToolUse": None, "PermissionDenied": None, "PermissionRequest": "ask"}.get(
            name, "allow"
        )
        exchange.uses = [_subagent(asked, uses, None)] if "agent_id" in asked else uses


def _subagent(asked: dict[str, Any], inner: list[Use], call: ToolCall | None) -> Use:
    task = {"description": "Look around", "prompt": "Look around the project", "run_in_background": False}
    kind = {"subagent_type": asked.get("agent_type") or "general-purpose"}
    report = str(asked.get("last_assistant_message", "Subagent report."))
    return Use("Agent", {**task, **kind}, call, report, inner, decision="allow")
