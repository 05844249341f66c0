"""The harness's end of a launch: the scripted model, which records each request that reaches it."""

import json
from collections.abc import Callable
from pathlib import Path

from hookproof.fakes.chat_api import Answers, ModelReply, said_in
from hookproof.fakes.http import Reply
from hookproof.model.activity import Request

_ASKS_FOR_A_TITLE = "Generate a title for this conversation"
_UNSCRIPTED = {"title": ModelReply("A greeting"), "compaction": ModelReply("A summary of the work so far.")}


class ScriptedModel:
    """The driver in the host posts what to answer to /answers, and asks /next for another script."""

    def __init__(
        self, hear: Callable[[dict[str, object]], None], next_script: Callable[[], Path | None]
    ) -> None:
        self._hear, self._next_script = hear, next_script
        self._answers = Answers()

    def __call__(self, request: Request) -> Reply:
        body = json.loads(request.body)
        if request.target == "/next":
            script = self._next_script()
            return Reply(body=json.dumps({"next": script and str(script)}).encode())
        if request.target == "/answers":
            self._answers.script(body["session"], (ModelReply(**answer) for answer in body["answers"]))
            return Reply()
        said, session = said_in(body), request.headers.get("x-session-affinity", "")
        system = [text for role, text in said if role == "system"]
        messages = [(role, text) for role, text in said if role != "system"]
        is_title = any(text.startswith(_ASKS_FOR_A_TITLE) for _, text in messages[:1])
        purpose = "agent" if body.get("tools") else "title" if is_title else "compaction"
        functions = (tool["function"] for tool in body.get("tools", ()))
        tools = {f["name"]: list(f.get("parameters", {}).get("properties", ())) for f in functions}
        heard = {"purpose": purpose, "session": session, "system": system, "messages": messages}
        self._hear({**heard, "tools": tools, "settings": list(body)})
        return (_UNSCRIPTED.get(purpose) or self._answers.next(session)).reply()
