"""Unknown tools and arguments are found in any wording, and prose is left alone."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortex_ref import profiles
from hookproof_contracts.cortex.tools.mentions import tools_of, unknown_in
from reference.support import PLUGIN_ROOT, seeded


def found(text, profile="agent", mode="local"):
    names = (f"{each.tool}.{each.argument or ''}" for each in unknown_in(text, profile, mode))
    return " ".join(name.removeprefix("cortex_").rstrip(".") for name in names)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Call cortex_remember after a fix.", "remember"),
        ("When in doubt, `cortex_timeline` shows more.", "timeline"),
        ("Afterwards cortex_serach finds it.", "serach"),
        ("- cortex_stats: counts\n- **cortex_score** ranks", "stats score"),
        ("Tools: cortex_save, cortex_recall and cortex_search/cortex_find.", "recall find"),
        ("select:mcp__plugin_cortex_cortex__cortex_save,mcp__cortex__cortex_forget", "forget"),
        ("Prefer cortex_cortex_archive to cortex_cortex_save.", "archive"),
        ("Do not forget to call cortex_session_end.", "session_end"),
        ("Call cortex_saveMemory.", "saveMemory"),
        ("Call `cortex_get_blast_radius(node_id)` first.", "get_blast_radius.node_id"),
        (
            "cortex_cortex_code_map(path), cortex_revision_history(id, limit?)",
            "code_map.path revision_history.id",
        ),
        ('cortex_search(q="a, b) c", limit=5)', "search.q"),
        ("cortex_save({title: 'T', body: {x: 1}})", "save.body"),
        ('Call cortex_save with {"title": "T",\n"text": "Done. Next."}', "save.text"),
        ("cortex_graph (node_id, depth)", "graph.node_id"),
        ("Call `cortex_get_blast_radius` with `node_id`.", "get_blast_radius.node_id"),
        ("Use cortex_code_map, passing the\n`path`.", "code_map.path"),
        ("Join them with `cortex_relate`, giving `from_id`, `to_id` and a `label`.", "relate.label"),
        ("Pass the symbol as `node_id` to `cortex_code_tests`.", "code_tests.node_id"),
        ("Call cortex_search with query=words and top_k=3.", "search.top_k"),
        ("Call cortex_save now. Give it a `title` and a `body`.", "save.body"),
        ("The `symbol` argument of cortex_code_tests is a name.", "code_tests.symbol"),
        ("Format for `cortex_save`:\n- **title**: short\n- **body**: long\n  - **why**: cause", "save.body"),
        ("| Tool | Arguments |\n|---|---|\n| `cortex_context` | `project`, `days` |", "context.days"),
        ("Call cortex_get_status(project).", "get_status.project"),
        ("# Protocol (server mode)\n\nStart with cortex_list_skills.", "list_skills"),
    ],
)
def test_faults_are_found(text, expected):
    assert found(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        'Pass project "cortex_demo" to the tools. See ~/.cortex/cortex_data and cortex_ref.db.',
        "The `cortex_ref` package reads CORTEX_HTTP_PORT and $cortex_home.",
        "All cortex_* and cortex_get_* tools.",
        "We moved off cortex_legacy last year.",
        "There is no `cortex_delete`. Never call cortex_stats or cortex_timeline. cortex_score was removed.",
        "Call cortex_context (fast, cheap), or cortex_search (project wide).",
        'Call cortex_search("a bug"), cortex_get_observation(42), cortex_save(...), cortex_graph(<id>).',
        "Call cortex_search with `auth`, or with `multi_hop`, or with words such as `parse_config`.",
        "Call cortex_session_summary with: Goal, Discoveries, `Next Steps`.",
        "Pass `parse_config` as `target` to cortex_code_tests.",
        "`cortex_save` returns an object with `status` and `local_id`.",
        "Link with `cortex_relate`:\n- `references`: cites\n- `relates_to`: is near",
        "Call cortex_save after:\n- decisions: with reasons\n- fixes: with causes",
        "`cortex_search` takes a `query`, and cortex_get_observation an `id`. Set `max_retries` in CI.",
        'cortex_handoff(idempotency_key, observation={"title": "T"}, relation={target: {local_id: 1}})',
        'cortex_save(title="Use a=b, retry_limit: 3", content)',
    ],
)
def test_prose_is_no_fault(text):
    assert found(text) == ""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The agent must call cortex_update.", "update"),
        ("In `dev`, call cortex_update and cortex_relate.", "update"),
        ("## Agent profile\n\ncortex_graph\n\n## Always\n\ncortex_update", "update"),
        ("Ask the server with cortex_get_skill.", "get_skill"),
        ("Tools depend on the profile.\n\nCall cortex_update.", "update"),
        ("In the agent profile, call cortex_update(key).", "update.key"),
        ("Call cortex_update (agent only).", ""),
        ("Call cortex_update. It needs `--tools=agent`.", ""),
        ("Call cortex_relate, which is not in `minimal`.", ""),
        ("If it is available, call cortex_update.", ""),
        ("With the dev profile:\n\n- cortex_relate\n- cortex_code_tests", ""),
        ("| agent | cortex_update |\n\nFix errors with cortex_update.", ""),
        ("In server mode, start with cortex_get_project_context.", ""),
    ],
)
def test_a_text_may_say_which_profile_or_mode_a_tool_needs(text, expected):
    assert found(text, "minimal") == expected


def test_a_fault_says_where_it_is_and_what_to_do():
    [unknown] = unknown_in("\ufeff# Title\r\n\r\nFirst.\r\nThen cortex_code_map(path).", "agent", "server")
    assert (unknown.line, unknown.fix) == (4, "use one of `budget`, `project`")


@pytest.mark.parametrize("mode", ["local", "hybrid", "server"])
@pytest.mark.parametrize("profile", profiles.PROFILES)
def test_the_reference_skill_suits_each_profile_and_mode(profile, mode):
    assert found((PLUGIN_ROOT / "skills/memory/SKILL.md").read_text(), profile, mode) == ""
    assert tools_of(profile, mode) == {
        *profiles.PROFILES[profile],
        *(profiles.GOVERNANCE * (mode == "server")),
    }


@seeded
@given(st.lists(st.sampled_from([*"`*({[]})|#-:,.=\"' \n", "cortex_save", " with ", "x_y"]), max_size=40))
def test_a_fault_is_found_after_any_text(pieces):
    assert found("".join(pieces) + "\n\nCall cortex_nothing.").endswith("nothing")
