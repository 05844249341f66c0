"""A server that asks for a credential or for set-up is not judged. One that crashes fails."""

import pytest

from hookproof import check
from hookproof.engine.config import McpConfig
from hookproof.hosts.mcp.record import Record
from hookproof.hosts.mcp.server import Server
from hookproof.sandbox.files import find_shipment
from hookproof_contracts.mcp.causes import cause_of_no_start
from support import write_files

NODE_TRACE = "/app/main.js:3\n{}\n^\n\n{}\n    at Object.<anonymous> (/app/main.js:3:7)\n\nNode.js v20.1.0\n"
PYTHON_TRACE = 'Traceback (most recent call last):\n  File "main.py", line 2, in <module>\n    {}\n{}\n'
READS_TOKEN = "const token = process.env.ACME_TOKEN"


def cause(folder, said, code="", exit=1, env=(), declared_in=None):
    files = find_shipment(write_files(folder, {"main.js": code, "data/token.json": ""}))
    config = McpConfig(env=dict(env))
    server = Server("acme", declared_in, argv=["node", "main.js"], files=files, config=config)
    return cause_of_no_start(server, Record("stdio", stderr=said, exit=exit))


@pytest.mark.parametrize(
    ("said", "code", "lacks"),
    [
        ("Please export LINEAR_TOKEN before starting", "", "`LINEAR_TOKEN`"),
        ("Not logged in. Run `acme login` first.", "", "a credential"),
        ("No API key found", "", "a credential"),
        ("LINEAR_TOKEN cannot be empty", "", "`LINEAR_TOKEN`"),
        ("DATABASE_URL is undefined", "", "`DATABASE_URL`"),
        ("Authentication required", "", "a credential"),
        ("credentials.json not found. Run the auth flow first", "", "a credential"),
        (NODE_TRACE.format("throw new Error(why)", "Error: DATABASE_URL is undefined"), "", "`DATABASE_URL`"),
        ("Acme is not configured; run `acme init`.", "", "its set-up"),
        ("Error: Bitte zuerst ein Konto anlegen", 'stop("Bitte zuerst ein Konto anlegen")', "its set-up"),
        ("PGHOST fehlt", "const host = process.env.PGHOST", "`PGHOST`"),
        ("", READS_TOKEN, "`ACME_TOKEN`"),
        (
            NODE_TRACE.format(
                f"{READS_TOKEN}.trim()", "TypeError: Cannot read properties of undefined (reading 'trim')"
            ),
            "",
            "`ACME_TOKEN`",
        ),
    ],
)
def test_a_refusal_is_not_judged(said, code, lacks, tmp_path):
    given, declared = (cause(tmp_path, said, code, declared_in=file) for file in (None, ".mcp.json"))

    assert (given.status, declared.status) == ("blocked", "skip")
    assert all(f"without {lacks}" in each.message and "[mcp.env]" in each.fix for each in (given, declared))


@pytest.mark.parametrize(
    ("said", "code", "options"),
    [
        (NODE_TRACE.format("use(token)", "ReferenceError: token is not defined"), READS_TOKEN, {}),
        (PYTHON_TRACE.format("use(API_KEY)", "NameError: name 'API_KEY' is not defined"), "", {}),
        ("ACME_KEY is not set\n" + PYTHON_TRACE.format("1 / 0", "ZeroDivisionError: by zero"), "", {}),
        (PYTHON_TRACE.format("int(text)", "ValueError: invalid literal"), READS_TOKEN, {}),
        ("Fatal: Tool count is already registered", f'{READS_TOKEN}; log("Fatal:", error.message)', {}),
        ("Error: Cannot find module '/app/auth.js'", "", {}),
        ("python3: can't open file '/auth/oauth.py': No such file or directory", "", {}),
        (NODE_TRACE.format("db.run()", "Error: SQLITE_ERROR: no such table"), "", {}),
        ("Listening on 3000, without authentication", "", {"exit": None}),
        ("No such file: data/token.json", "", {}),
        ("Run npm run build first", 'stop("Run npm run build first")', {}),
        ("Usage: acme FOLDER", 'stop("Usage: acme FOLDER")', {"declared_in": ".mcp.json"}),
        ("The server is ready", f'{READS_TOKEN}; log("The server is ready")', {"exit": 0}),
        ("", READS_TOKEN, {"exit": -11}),
        ("", f'{READS_TOKEN} || "none"', {}),
        ("ACME_TOKEN is missing", READS_TOKEN, {"env": {"ACME_TOKEN": "made-up"}}),
    ],
)
def test_a_crash_has_no_excuse(said, code, options, tmp_path):
    assert cause(tmp_path, said, code, **options) is None


def test_a_refusal_in_the_servers_own_words_blocks_the_check(tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, {"main.py": 'raise SystemExit("Pair your device, then retry.")'}))
    assert check(mcp=["python3 main.py"]).exit_code == 127
