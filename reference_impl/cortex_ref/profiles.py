"""Which tools each profile offers. This module imports no SDK, so any command can read it."""

from cortex_ref.memory.errors import Invalid


def _tools(names: str) -> tuple[str, ...]:
    return tuple(f"cortex_{name}" for name in names.split())


_MINIMAL = _tools("save search context session_summary get_observation")
_DEV = _MINIMAL + _tools("get_agent_context relate get_rules ingest_code get_blast_radius code_tests")
_AGENT = _DEV + _tools(
    "update graph graph_path save_rule get_code_symbols detect_cycles analyze_architecture code_map "
    "get_status revision_history handoff"
)

PROFILES: dict[str, tuple[str, ...]] = {"agent": _AGENT, "dev": _DEV, "minimal": _MINIMAL}
DEFAULT_PROFILE = "agent"
# Server mode adds these to every profile.
GOVERNANCE = _tools("get_project_context list_skills get_skill resolve_query")
_OTHER_NAMES = {"all": "agent", "coder": "dev"}


def selected(text: str) -> tuple[str, ...]:
    """The tools that a comma-separated list of profiles and tool names asks for."""
    tools: list[str] = []
    for name in [word.strip() for word in text.split(",") if word.strip()] or [DEFAULT_PROFILE]:
        profile = _OTHER_NAMES.get(name, name)
        if profile not in PROFILES and name not in _AGENT:
            raise Invalid(f"no profile or tool is named {name!r}; the profiles are {', '.join(PROFILES)}")
        tools += PROFILES.get(profile, [name])
    return tuple(dict.fromkeys(tools))
