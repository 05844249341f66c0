"""The suite, and the names that its contracts work with."""

import re
from dataclasses import replace
from functools import cached_property
from typing import Any

from hookproof import NotExercised, Suite, Target
from hookproof.core.config import PortRule, read_config
from hookproof.fakes.http import Reply, Responder
from hookproof.hosts.claude_code.discover import discover
from hookproof.hosts.claude_code.facts import HOST
from hookproof.hosts.claude_code.scenario import World
from hookproof_contracts.cases import Case, Cases, Service


class Rules(Cases[Service]):
    """A subclass may supply names of its own, for plugins whose configuration gives none."""

    usual_port: PortRule | None = None
    usual_tag: str | None = None

    def world_for(self, case: Case) -> World:
        rule = self.plugin.config.port or self.usual_port
        named = (
            int(port) for value in case.env.values() for port in re.findall(r"(?:^|:)(\d{4,5})/?$", value)
        )
        return replace(super().world_for(case), ports=[*named, *([rule.default] if rule else [])])

    @cached_property
    def port(self) -> PortRule:
        if rule := self.plugin.config.port or self.usual_port:
            return rule
        raise NotExercised("hookproof.toml has no [port] table.")

    @cached_property
    def tag(self) -> str:
        if tag := self.plugin.config.private_tag or self.usual_tag:
            return tag
        raise NotExercised("hookproof.toml has no [privacy] table.")


class _AnyService(Rules[Responder]):
    def new_service(self) -> Responder:
        return lambda _: Reply()


def _is_configured(target: Target) -> bool:
    config = read_config(target.root)
    return bool(config.port or config.private_tag)


SUITE: Suite[Rules[Any]] = Suite("service-rules", HOST, discover, _AnyService, _is_configured)
