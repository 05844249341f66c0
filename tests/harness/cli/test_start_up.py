"""What keeps a check light."""

import gc
import re
from pathlib import Path

from hookproof import check
from hookproof.hosts.command_hooks.trace import HookFiring
from support import hookproof

PLUGIN = Path(__file__).parents[3] / "benchmarks/one-hook-plugin"


def test_a_small_check_imports_nothing_heavy():
    """Each of these costs from 10 ms to a second. Import it where it is used."""
    heavy = {
        *("anyio", "asyncio", "cryptography", "http", "httpx2", "jinja2"),
        *("jsonschema", "mcp", "pydantic", "pytest", "referencing", "requests", "rich", "sqlite3", "ssl"),
        *("syrupy", "tomlkit", "trustme", "urllib.request", "vcr", "yaml", "cortex_ref"),
        *("hookproof.hosts.mcp.client", "hookproof.hosts.opencode.host", "hookproof.hosts.claude_code.real"),
        *("tree_sitter_javascript", "tree_sitter_python", "tree_sitter_typescript"),
    }
    done = hookproof("check", PLUGIN, env={"PYTHONVERBOSE": "1"})
    imported = set(re.findall(r"^import '([\w.]+)'", done.stderr, re.MULTILINE))
    assert done.returncode == 0
    assert "hookproof.hosts.command_hooks.dispatch" in imported
    assert not heavy & imported


def test_a_plugins_traces_are_freed_without_the_collector():
    """Else a run on hundreds of plugins holds megabytes for each."""

    def firings():
        return {id(each) for each in gc.get_objects() if type(each) is HookFiring}

    gc.disable()
    try:
        before = firings()
        assert check([PLUGIN]).verdict == "pass"
        assert not firings() - before
    finally:
        gc.enable()
