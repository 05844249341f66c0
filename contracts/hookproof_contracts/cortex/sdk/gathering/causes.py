"""What this machine or the sandbox lacks, and a user's would not."""

import json
import re

from hookproof.diagnosis import patterns
from hookproof.engine.config import McpConfig
from hookproof.hosts.mcp.record import Record
from hookproof.hosts.mcp.server import Server
from hookproof.sandbox.files import Shipment
from hookproof_contracts.cortex.sdk.gathering.calls import ToolResult
from hookproof_contracts.cortex.sdk.names import MANIFEST
from hookproof_contracts.mcp.causes import Diagnosis, cause_of_no_start

_NOT_FOUND = 127


def diagnose(done: ToolResult, files: Shipment, config: McpConfig) -> Diagnosis | None:
    said = done.stderr if done.worked or done.fault == "result" else f"{done.said}\n{done.message}"
    if lacked := patterns.NOT_FOUND_BY_PYTHON.search(said):
        said += f"\ncannot start {lacked[1]}: No such file"
    # A script may go on after a missing program, and exit with anything.
    exit = _NOT_FOUND if patterns.NOT_FOUND_BY_SHELL.search(said) else done.exit
    record = Record("stdio", exit=exit, stderr=said, outside_hosts=done.hosts)
    cause = cause_of_no_start(Server("", MANIFEST, config=config, argv=[MANIFEST], files=files), record)
    if cause and cause.status == "blocked" and (name := re.search("`(.+?)`", cause.message)):
        # A tool that runs or imports what it is given is right to miss a made-up name.
        return None if f'"{name[1]}' in json.dumps(done.case.input, ensure_ascii=False) else cause
    return cause
