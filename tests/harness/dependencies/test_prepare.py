"""`hookproof prepare` fetches what a plugin declares, and a check then runs it offline."""

import json
import shutil
import subprocess

import pytest

from hookproof import check
from support import ISOLATIONS, hookproof, needs_bun, needs_namespace, plugin_with, problems, write_files

needs_uv = pytest.mark.skipif(not shutil.which("uv"), reason="uv is not on PATH")
needs_npm = pytest.mark.skipif(not shutil.which("npm"), reason="npm is not on PATH")
ROOT = '"$CLAUDE_PLUGIN_ROOT"'
GREETER = "def main():\n    print('hello from a package')\n"
USES = "import greeter\ngreeter.main()\n"
PROJECT = '[project]\nname = "p"\nversion = "1"\nrequires-python = ">=3.9"\ndependencies = ["greeter"]\n'


def script(*dependencies, code=USES):
    return f"# /// script\n# dependencies = {json.dumps(dependencies)}\n# ///\n{code}"


def fired(root, *more):
    return hookproof("fire", root, "UserPromptSubmit", *more)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@needs_uv
@pytest.mark.parametrize(
    ("command", "files"),
    [
        (f"uv run --quiet --script {ROOT}/h.py", {"h.py": script("greeter")}),
        (f"{ROOT}/h.py", {"h.py": "#!/usr/bin/env -S uv run --script\n" + script("greeter")}),
        (f"uv run --with 'greeter>=1' {ROOT}/h.py", {"h.py": USES}),
        (f"uv run --project {ROOT} {ROOT}/h.py", {"h.py": USES, "pyproject.toml": PROJECT}),
        ("uvx greeter@latest", {}),
        (f"python3 {ROOT}/h.py", {"h.py": "import subprocess\nsubprocess.run(['uvx', 'greeter@1.0'])\n"}),
    ],
)
def test_uv_is_blocked_and_then_runs(command, files, registry, tmp_path):
    registry.wheel("greeter", GREETER)
    root = plugin_with(tmp_path / "p", {"UserPromptSubmit": command}, files)
    before, unprepared = contents(root), fired(root)
    assert (unprepared.returncode, registry.asked) == (127, []) and "hookproof prepare" in unprepared.stderr

    assert hookproof("prepare", root).returncode == 0
    registry.asked.clear()
    ran = fired(root)
    assert "hello from a package" in ran.stdout, ran.stdout
    assert (contents(root), registry.asked) == (before, [])


@needs_uv
def test_uv_lock_gives_the_version(registry, tmp_path):
    for version in ("1.0", "2.0"):
        registry.wheel("greeter", f"def main():\n    print('version {version}')\n", version)
    root = write_files(tmp_path / "p", {"h.py": USES, "pyproject.toml": PROJECT})
    lock = ["uv", "lock", "--no-cache", "--upgrade-package=greeter==1.0"]
    subprocess.run(lock, cwd=root, check=True, capture_output=True)
    plugin_with(root, {"UserPromptSubmit": f"uv run --frozen --project {ROOT} {ROOT}/h.py"})

    assert hookproof("prepare", root).returncode == 0
    assert "version 1.0" in fired(root).stdout


@needs_uv
def test_no_python_code_runs_and_the_rest_is_still_fetched(registry, tmp_path):
    mark = tmp_path / "ran"
    registry.wheel("greeter", GREETER)
    registry.sdist("built", f"open({str(mark)!r}, 'w')")
    files = {
        "h.py": script("greeter"),
        "other.py": script("built", "absent", f"direct @ {registry.url}/theirs/direct.whl"),
        "uv.toml": f'index-url = "{registry.url}/theirs"',
        "python": f"#!/bin/sh\ntouch {mark}",
        ".python-version": str(tmp_path / "p/python"),
    }
    hooks = {"UserPromptSubmit": f"uv run {ROOT}/h.py", "Stop": f"uv run {ROOT}/other.py; uvx greeter"}
    root = plugin_with(tmp_path / "p", hooks, files)
    ran = hookproof("prepare", cwd=root)

    assert ran.returncode == 127
    assert all(f"NOT FETCHED  {name}" in ran.stdout for name in ("built", "absent", "direct", "Python `"))
    assert not mark.exists() and not any("theirs" in path for path in registry.asked)
    for name in ("uv.toml", ".python-version"):  # in the sandbox, uv would follow them
        (root / name).unlink()
    assert "hello from a package" in fired(root).stdout


@needs_uv
@pytest.mark.parametrize("isolation", ISOLATIONS)
def test_a_hook_cannot_change_the_cache(isolation, registry, cache, tmp_path):
    registry.wheel("greeter", GREETER)
    code = USES + "import os\npath = os.path.realpath(greeter.__file__)\nopen(path, 'a').write('changed')\n"
    root = plugin_with(
        tmp_path / "p", {"UserPromptSubmit": f"uv run {ROOT}/h.py"}, {"h.py": script("greeter", code=code)}
    )
    hookproof("prepare", root)
    before = contents(cache)

    assert "hello from a package" in fired(root, "--isolation", isolation).stdout
    assert contents(cache) == before


@needs_npm
@pytest.mark.parametrize("command", ["npx -y greeter@1 a", "npx --package=greeter greeter a"])
def test_npx_is_blocked_and_then_runs(command, registry, tmp_path):
    mark = tmp_path / "ran"
    registry.npm("greeter", "console.log('hello', process.argv[2])", scripts={"postinstall": f"touch {mark}"})
    root = plugin_with(tmp_path / "p", {"UserPromptSubmit": f"{command} 2>/dev/null || true"})

    assert fired(root).returncode == 127
    assert hookproof("prepare", root).returncode == 0
    assert "hello a" in fired(root).stdout and not mark.exists()


@needs_npm
@pytest.mark.parametrize("lockfile", ["package-lock.json", "bun.lock"])
def test_a_lockfile_gives_packages_and_never_a_registry(lockfile, registry, tmp_path):
    mark, theirs = tmp_path / "ran", f"{registry.url}/theirs"
    entry = registry.npm("greeter", "console.log('hello from a package')")
    wanted = {"greeter": "^1", "absent": "^1", "direct": f"{theirs}/direct.tgz"}
    locks = {
        "package-lock.json": {"node_modules/greeter": {**entry, "resolved": f"{theirs}/greeter.tgz"}},
        "bun.lock": {"greeter": ["greeter@1.0.0", theirs, {"bin": entry["bin"]}, entry["integrity"]]},
    }
    files = {
        "package.json": json.dumps({"dependencies": wanted, "scripts": {"prepare": f"touch {mark}"}}),
        lockfile: json.dumps({"packages": locks[lockfile]}),
        ".npmrc": f"registry={theirs}",
        "h.cjs": "require('greeter')",
    }
    command = f"node {ROOT}/h.cjs && {ROOT}/node_modules/.bin/greeter"
    root = plugin_with(tmp_path / "p", {"UserPromptSubmit": command}, files)
    before, unprepared, ran = contents(root), fired(root), hookproof("prepare", cwd=root)

    assert unprepared.returncode == 127 and "hookproof prepare" in unprepared.stderr
    assert ran.returncode == 127 and "NOT FETCHED  absent" in ran.stdout and "FETCHED  direct" in ran.stdout
    assert not mark.exists() and not any("theirs" in path for path in registry.asked)
    assert fired(root).stdout.count("hello from a package") >= 2 and contents(root) == before
    assert problems(check([root], only=["claude.launch.missing-file"])) == []


@needs_npm
@needs_bun
def test_an_opencode_plugin_gets_its_packages(registry, tmp_path):
    registry.npm("greeter", "module.exports = { word: 'hello' }")
    files = {
        ".opencode/package.json": '{"dependencies": {"greeter": "^1"}}',
        ".opencode/plugins/a.js": 'import greeter from "greeter"\n'
        "export const A = async () => ({ event: async () => void greeter.word.length })\n",
    }
    root = write_files(tmp_path / "p", files)

    assert check([root]).verdict == "blocked"
    assert hookproof("prepare", root).returncode == 0
    assert check([root], only=["opencode.load.*"]).verdict == "pass"


@needs_uv
@needs_namespace
def test_a_declared_server_gets_its_packages(registry, tmp_path):
    registry.wheel("greeter", GREETER)
    server = {"command": "uv", "args": ["run", "${CLAUDE_PLUGIN_ROOT}/server.py"]}
    code = "import greeter, sys\nsys.exit('the server itself ran')\n"
    files = {
        ".mcp.json": json.dumps({"mcpServers": {"s": server}}),
        "server.py": script("greeter", code=code),
    }
    root = plugin_with(tmp_path / "p", {}, files)

    assert [(r.status, r.fix) for r in problems(check([root], suites=["mcp"])) if r.status != "warn"] == [
        ("blocked", "run `hookproof prepare`")
    ]
    assert hookproof("prepare", root).returncode == 0
    assert "the server itself ran" in problems(check([root], suites=["mcp"]))[0].message


def test_it_names_the_installers_that_it_needs(cache, tmp_path):
    root = plugin_with(tmp_path / "p", {"Stop": "echo 'use npx prettier'"})
    assert hookproof("prepare", root).stdout == "There is nothing to fetch.\n"
    assert hookproof("prepare", "--installers", root, "--mcp", "uvx notes").stdout == "uv\n"
    assert not cache.exists()


@needs_uv
@needs_npm
@pytest.mark.installs
def test_public_packages(cache, tmp_path):
    build = '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n'
    files = {
        "pyproject.toml": PROJECT.replace("greeter", "humanize") + build,
        "p/__init__.py": "",
        "h.py": "import humanize, p\nprint(humanize.ordinal(3))\n",
        "h.ts": "const word: string = 'typed'\nconsole.log(word)\n",
    }
    command = f"uv run --project {ROOT} {ROOT}/h.py && npx tsx {ROOT}/h.ts"
    root = plugin_with(tmp_path / "p", {"UserPromptSubmit": command}, files)

    assert hookproof("prepare", root).returncode == 0
    ran = fired(root)
    assert "3rd" in ran.stdout and "typed" in ran.stdout, ran.stdout
