"""What the launch contracts word alike."""

import os
import posixpath
import re
from collections.abc import Iterator

from hookproof import Finding
from hookproof.common.words import excerpt
from hookproof.hosts.command_hooks.locations import (
    place_of_error,
    place_of_frames,
    place_of_pattern,
    place_of_text,
)
from hookproof.hosts.command_hooks.needs import lost_modules, near_checkout, own_program
from hookproof.hosts.command_hooks.plugin import LoadedPlugin, McpServer
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof.model.results import Status
from hookproof.sandbox.notes import Lookup
from hookproof.source.shell import language_of_interpreter
from hookproof.source.syntax import text
from hookproof_contracts.command_hooks.evidence import HookEvidence, first_at_each_place, occasion
from hookproof_contracts.command_hooks.gathering.causes import Cause, unshipped_file
from hookproof_contracts.command_hooks.gathering.matching_events import command_that_fires
from hookproof_contracts.command_hooks.gathering.obstacles import ANY_PROJECT_HAS, Barrier, anchor_of
from hookproof_contracts.command_hooks.gathering.references import INSTALL, paths_in
from hookproof_contracts.command_hooks.gathering.scenarios import Kind
from hookproof_contracts.command_hooks.gathering.symptoms import error_text, symptom_of
from hookproof_contracts.command_hooks.shared import contract, recorded, reported

def barred_by(evidence: HookEvidence, barrier: Barrier) -> Iterator[Finding]:
    return first_at_each_place(found.finding for found in evidence.obstacles if found.barrier == barrier)


def misbehaviour(run: HookRun) -> str:
    if symptom_of(run):
        return f"fails on {occasion(run)}: {excerpt(error_text(run))}"
    return f"silently does less on {occasion(run)}."


