"""The real commands: `mcp` beside `serve`, server mode over HTTP, and what an operator puts in."""

import json
import subprocess
import sys
import uuid

import pytest

from cortex_ref import profiles
from cortex_ref.cli import main
from hookproof import check
from reference.support import CORTEX_REF, OBSERVATION, SESSION, Plugin, fetch
from reference.tools.clients import BEARER, TOKEN, connected, environment, in_process, serving, titles
from support import write_files


@pytest.fixture
def database(tmp_path, monkeypatch):
    for name in ("CORTEX_MODE", "CORTEX_MCP_PROFILE", "CORTEX_HTTP_TOKEN", "CORTEX_HTTP_HOST"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("CORTEX_DB", str(tmp_path / "memory.db"))
    return tmp_path / "memory.db"


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    folder = write_files(tmp_path_factory.mktemp("server"), {"code/a.py": "def f(): ...\n"})
    with serving(folder / "memory.db", "--mode=server", cwd=folder, CORTEX_HTTP_TOKEN=TOKEN) as port:
        yield port


def test_mcp_and_serve_share_a_store_while_both_run(database):
    from mcp import StdioServerParameters

    env = environment(database, CORTEX_MCP_PROFILE="minimal", CORTEX_MODE="Hybrid")
    command = StdioServerParameters(command=CORTEX_REF[0], args=[*CORTEX_REF[1:], "mcp"], env=env)
    with serving(database) as port, connected(command) as tools:
        saved = tools.note("Over MCP")
        fetch(port, "POST", "/api/sessions", SESSION)
        fetch(port, "POST", "/api/observations", OBSERVATION)

        assert tools.names() == list(profiles.PROFILES["minimal"])
        assert fetch(port, "GET", f"/api/observations/{saved}")[1]["title"] == "Over MCP"
        assert titles(tools.search(query="totals")["results"]) == ["Cart"]
        assert [fetch(port, "GET", route)[0] for route in ("/api/me", "/mcp")] == [404, 404]


@pytest.mark.parametrize("era", ["auto", "legacy"])
def test_server_mode_over_streamable_http(port, era):
    import httpx2
    from mcp.client.streamable_http import streamable_http_client

    http = httpx2.AsyncClient(headers=BEARER, trust_env=False, timeout=60)
    with connected(
        streamable_http_client(f"http://127.0.0.1:{port}/mcp", http_client=http), mode=era
    ) as tools:
        saved = tools.note(f"By {era} é")

        assert tools.names() == [*profiles.PROFILES["agent"], *profiles.GOVERNANCE]
        assert fetch(port, "GET", f"/api/observations/{saved}", headers=BEARER)[1]["title"] == f"By {era} é"
        assert tools.ingest_code(path="code")["files"] == 1
        assert tools.error("ingest_code", path="..").startswith("forbidden")
        tools.portal.call(http.aclose)


def test_server_mode_guards_its_routes_and_shows_only_uuids(port):
    def ask(method, route, body=None):
        return fetch(port, method, route, body, BEARER)

    ask("POST", "/api/sessions", SESSION)
    prompt = ask("POST", "/api/prompts", {"session_id": "s1", "project": "shop", "content": "Hi"})[1]["id"]
    saved = ask("POST", "/api/observations", OBSERVATION)[1]["id"]
    listings = ("observations?project=shop", "search?q=totals", "timeline?project=shop")

    assert [uuid.UUID(each).version for each in (prompt, saved)] == [4, 4]
    assert all(saved in [each["id"] for each in ask("GET", f"/api/{route}")[1]] for route in listings)
    assert [ask("GET", f"/api/observations/{each}")[0] for each in (1, prompt, saved.upper())] == [
        400,
        404,
        200,
    ]
    assert [ask("DELETE", f"/api/observations/{saved}")[0] for _ in range(2)] == [200, 404]
    assert ask("GET", "/api/me") == (200, {"id": "owner", "type": "token", "mode": "server"})
    assert [fetch(port, "GET", route)[0] for route in ("/api/me", "/mcp", "/health")] == [401, 401, 200]
    assert fetch(port, "POST", "/mcp", {"id": 1}, BEARER | {"Origin": "https://site.example"})[0] == 403


def test_server_mode_meets_the_http_contracts(port, monkeypatch):
    monkeypatch.setenv("CORTEX_HTTP_TOKEN", TOKEN)
    assert set(check([f"http://127.0.0.1:{port}"], suites=["cortex-memory"]).counts) == {"pass"}


def test_the_plugin_captures_in_server_mode(port, tmp_path):
    environment = {"CORTEX_HTTP_TOKEN": TOKEN}
    assert Plugin(tmp_path, port).capture("A report.", environment, session_id="s9").outcome == "success"


def test_serve_and_the_other_commands_do_not_import_the_sdk(database):
    code = """import sys; from cortex_ref.cli import main; from cortex_ref.memory.server import HttpServer
HttpServer.serve_forever = lambda _: print({"mcp", "jsonschema", "anyio", "yaml"} & set(sys.modules))
main(["serve"])"""
    done = subprocess.run(
        [sys.executable, "-c", code], env=environment(database), capture_output=True, text=True
    )
    assert done.stdout == "set()\n"


@pytest.mark.parametrize(
    ("argv", "cause"),
    [
        (
            ["mcp", "--tools=admin"],
            "no profile or tool is named 'admin'; the profiles are agent, dev, minimal",
        ),
        (["mcp", "--mode=cloud"], "--mode must be one of local, hybrid, server"),
        (["serve", "--mode=server"], "set CORTEX_HTTP_TOKEN"),
        (["serve", "--tools=dev"], "only server mode serves tools"),
    ],
)
def test_bad_options_are_refused_before_anything_is_made(database, capsys, argv, cause):
    assert main(argv) == 2
    assert cause in capsys.readouterr().err and not database.exists()


@pytest.mark.parametrize("value", ["", "all", "coder", "minimal, dev", "minimal,cortex_update"])
def test_the_hooks_name_what_the_server_offers(value, tmp_path):
    offered = set(profiles.selected(value))
    said = Plugin(tmp_path, 1).run("user-prompt-submit", {"CORTEX_MCP_PROFILE": value}).stdout
    named = {word.rpartition("__")[2] for word in said.split()[-1].split(",")}
    assert named <= offered and ("cortex_relate" in named) == ("cortex_relate" in offered)
    assert ("cortex_graph" in named) == (len(offered) == 22)


def test_rules_and_skills_go_in_by_command_and_come_out_of_the_tools(database, tmp_path, capsys):
    def run(*argv):
        assert main(list(map(str, argv))) == 0
        return json.loads(capsys.readouterr().out)

    skill = b"\xef\xbb\xbf---\r\ndescription: >\r\n  How to ship\r\n---\r\nTag it.\r\n"
    write_files(tmp_path, {"SKILL.md": skill, "own.md": "Ask Ann."})
    run("rule", "add", "shop", "No floats", "Use cents.")
    run("skill", "add", "release", tmp_path / "SKILL.md")
    run("skill", "add", "release", tmp_path / "own.md", "--project=shop", "--description=Our way")

    with in_process("server", database) as tools:
        context, answer = (
            tools.get_project_context(project="shop"),
            tools.resolve_query(query="cents", project="shop"),
        )
        assert (
            "- No floats: Use cents." in context["system_prompt"]
            and "release: Our way" in context["system_prompt"]
        )
        assert (answer["project_context"], answer["total_matches"]) == (context, 1)
        assert titles(answer["observations"]) == titles(run("rule", "list")) == ["No floats"]
        assert [each["description"] for each in tools.list_skills()["skills"]] == ["How to ship"]
        assert tools.get_skill(key="release", project="shop")["content"] == "Ask Ann."
        assert "there are: release" in tools.error("get_skill", key="other")

        run("skill", "remove", "release", "--project=shop")
        run("delete", context["rules"][0]["id"])
        assert tools.get_skill(key="release", project="shop")["content"].endswith("Tag it.\n")
        assert tools.get_project_context(project="shop")["rules"] == []
    assert [main(["skill", "add", "k", str(tmp_path / name)]) for name in ("own.md", "none.md")] == [2, 2]
    assert main(["skill", "remove", "k"]) == 1 and len(run("skill", "list")) == 1
