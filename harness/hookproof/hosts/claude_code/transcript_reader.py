"""Read what happened from a real transcript, one line at a time."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from hookproof.common.words import counted
from hookproof.hosts.command_hooks.captured import UserPaths
from hookproof.model.errors import UsageError

Record = dict[str, Any]

_LONGEST_LINE = 16 * 1024**2  # bytes
# The host's notes of what the user did beside the conversation. No hook hears of them.
_NO_PROMPT = ("<command-name>", "<local-command-", "<bash-input>", "<bash-stdout>", "<bash-stderr>")
_INTERRUPTED = "[Request interrupted by user"
# For versions whose records have no `permissionDecision`.
_DENIAL = re.compile(r"PreToolUse:\S+ hook|The user doesn't want to|Permission to use \S+ .*denied")


@dataclass(frozen=True)
class Prompt:
    text: str
    command: str = ""  # the name of the slash command that the text starts with
    mode: str = ""  # the permission mode


@dataclass(frozen=True)
class Call:
    id: str
    message: str  # parallel calls share it
    tool: str
    input: Record
    ending: str = "not run"  # or "succeeded" or "failed"
    output: str = ""  # as the model got it
    response: Any = None  # as a hook got it; a subagent's file does not keep it
    was_asked: bool = True  # nothing says that the user's settings allowed it


@dataclass(frozen=True)
class Answer:
    """The model's last words in a turn."""

    text: str


@dataclass(frozen=True)
class Compacted:
    trigger: str


Entry = Prompt | Call | Answer | Compacted


class TranscriptReader:
    def __init__(self, file: Path) -> None:
        self.file = file
        self._paths: UserPaths | None = None
        self._notes: list[str] = []
        self._given: set[Path | None] = set()
        self._passed_over: Counter[str] = Counter()

    @property
    def notes(self) -> list[str]:
        """On what was read and could not be used."""
        counts = self._passed_over.items()
        return [
            *dict.fromkeys(self._notes),
            *(f"Passed over {counted(n, 'line')} {why}." for why, n in counts),
        ]

    def entries(self, file: Path | None = None) -> Iterator[Entry]:
        """Of the transcript, or of a subagent's file. A call comes when its result does."""
        pending: dict[str, Call] = {}
        answer: Answer | None = None
        for record in self._records(file or self.file):
            blocks = _blocks(record)
            if record["type"] == "assistant":
                pending |= ((call.id, call) for call in self._calls(record))
                if text := _text(blocks):
                    answer = None if record.get("isApiErrorMessage") else Answer(self._moved(text))
                answer = None if pending else answer
            elif results := [block for block in blocks if block.get("type") == "tool_result"]:
                for result in results:
                    if call := pending.pop(str(result.get("tool_use_id")), None):
                        yield from self._ended(call, result, record)
            elif _text(blocks).startswith(_INTERRUPTED):
                answer = None
            elif entry := self._prompt(record) if record["type"] == "user" else _compaction(record):
                yield from pending.values()
                yield from filter(None, [answer, entry])
                pending, answer = {}, None
        yield from pending.values()
        yield from filter(None, [answer])

    def subagent_file(self, call: Call) -> Path | None:
        """Each is given once, so that files which name each other end."""
        agent = call.response.get("agentId") if isinstance(call.response, dict) else None
        name = f"agent-{re.sub(r'[^-0-9A-Za-z_]', '', str(agent))}.jsonl"
        named = [self._subagents.get(call.id), self._subagent_folder / name, self.file.parent / name]
        if not (file := next((file for file in named if file and file.is_file()), None)):
            self._notes.append(
                "A subagent's calls were not sent, since its file is not beside the transcript."
            )
        is_new = file not in self._given
        self._given.add(file)
        return file if is_new else None

    @property
    def _subagent_folder(self) -> Path:
        return self.file.parent / self.file.stem / "subagents"

    @cached_property
    def _subagents(self) -> dict[str, Path]:
        """By the id of the call that started each."""
        found = {}
        for about in self._subagent_folder.glob("*.meta.json"):
            with suppress(OSError, ValueError, LookupError, TypeError):
                own = about.with_name(about.name.replace(".meta.json", ".jsonl"))
                found[json.loads(about.read_bytes())["toolUseId"]] = own
        return found

    def _records(self, file: Path) -> Iterator[Record]:
        """Those of the conversation. Older versions mix a subagent's among them."""
        is_sidechain = None
        for record in self._lines(file):
            if isinstance(record, dict) and record.get("type") in ("user", "assistant", "system"):
                own = bool(record.get("isSidechain"))
                is_sidechain = own if is_sidechain is None else is_sidechain
                if not self._paths and "cwd" in record:
                    self._paths = UserPaths(record["cwd"])
                if own == is_sidechain:
                    yield record

    def _lines(self, file: Path) -> Iterator[Any]:
        try:
            with file.open("rb") as opened:
                next_line = partial(opened.readline, _LONGEST_LINE)
                for number, line in enumerate(iter(next_line, b""), 1):
                    if len(line) == _LONGEST_LINE and not line.endswith(b"\n"):
                        while line and not line.endswith(b"\n"):
                            line = next_line()
                        self._passed_over[f"of over {_LONGEST_LINE // 1024**2} MiB"] += 1
                    elif number == 1 and line.startswith((b"\xff\xfe", b"\xfe\xff")):
                        raise UsageError(f"{file}: it is saved as UTF-16, and a transcript is UTF-8")
                    elif line.strip():
                        yield self._parsed(line, f"The last line of {file.name} (line {number})")
        except OSError as error:
            raise UsageError(f"{file}: {error.strerror}") from None

    def _parsed(self, line: bytes, as_the_last: str) -> Any:
        try:
            return json.loads(line.decode("utf-8-sig", errors="replace"))
        except (ValueError, RecursionError):
            if line.endswith(b"\n"):
                self._passed_over["with no valid JSON"] += 1
            else:
                self._notes.append(f"{as_the_last} is cut short, and was passed over.")
            return None

    def _moved(self, value: Any) -> Any:
        return self._paths.moved(value) if self._paths else value

    def _calls(self, record: Record) -> Iterator[Call]:
        for block in _blocks(record):
            if block.get("type") != "tool_use":
                continue
            if not (block.get("name") and isinstance(block.get("input"), dict)):
                self._passed_over["with a call that lacks its tool or its input"] += 1
            else:
                message = str(record["message"].get("id") or block.get("id"))
                yield Call(str(block.get("id")), message, str(block.get("name")), self._moved(block["input"]))

    def _ended(self, call: Call, result: Record, record: Record) -> Iterator[Call]:
        output = _text(_blocks({"message": result}))
        decision = found if isinstance(found := record.get("permissionDecision"), dict) else {}
        call = replace(call, was_asked=decision.get("source") != "config")
        if not result.get("is_error"):
            response = self._moved(record.get("toolUseResult"))
            yield replace(call, ending="succeeded", output=self._moved(output), response=response)
        elif decision["decision"] != "accept" if "decision" in decision else _DENIAL.match(output):
            yield call
        elif output.startswith("<tool_use_error>"):
            self._passed_over["with a call that the host refused before any hook ran"] += 1
        else:
            yield replace(call, ending="failed", output=self._moved(output))

    def _prompt(self, record: Record) -> Prompt | None:
        text, mode = self._moved(_text(blocks := _blocks(record))), str(record.get("permissionMode") or "")
        if (
            not blocks
            or record.get("isMeta")
            or record.get("isCompactSummary")
            or text.startswith(_NO_PROMPT)
        ):
            return None
        tags = dict(re.findall(r"(?s)<command-(name|args)>(.*?)</command-\1>", text))
        if text.startswith("<command-message>") and "name" in tags:
            return Prompt(f"{tags['name']} {tags.get('args', '')}".strip(), tags["name"].lstrip("/"), mode)
        return Prompt(text, mode=mode)


def _compaction(record: Record) -> Compacted | None:
    about = record.get("compactMetadata")
    is_auto = isinstance(about, dict) and about.get("trigger") == "auto"
    return Compacted("auto" if is_auto else "manual") if record.get("subtype") == "compact_boundary" else None


def _blocks(record: Record) -> list[Record]:
    content = message.get("content") if isinstance(message := record.get("message"), dict) else None
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []


def _text(blocks: list[Record]) -> str:
    return "\n".join(str(block.get("text", "")) for block in blocks if block.get("type") == "text")
