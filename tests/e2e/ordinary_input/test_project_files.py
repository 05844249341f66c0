"""Whatever a project holds is laid over the sample project, and nothing is written outside the copy."""

import json
import os
import random
import subprocess
import sys

import pytest

from e2e.ordinary_input.running import AS_A_USER, contents, in_git, link_files
from hookproof import check
from hookproof.sandbox.files import find_shipment
from hookproof.sandbox.project import SAMPLE_FILES, subfolder_of
from support import needs_bun, needs_namespace, plugin_with, problems, write_files

NAMES = [*SAMPLE_FILES, "sub", ".env", "package.json", "node_modules", ".gitignore"]
OPENCODE = {".opencode/plugins/quiet.ts": "export const Quiet = async () => ({ event: async () => {} })\n"}


def settings(command):
    hooks = [{"hooks": [{"type": "command", "command": command}]}]
    return json.dumps({"hooks": {"PreToolUse": hooks, "PostToolUse": hooks}})


def put_something_at(path, draw, root):
    links = [
        "AGENTS.md",
        "docs",
        ".",
        "..",
        "nowhere",
        path.name,
        "../outside",
        "../outside/file",
        "../shared",
    ]
    if os.path.lexists(path) or os.path.lexists(path.parent) != (path.parent == root):
        return
    path.parent.mkdir(exist_ok=True)
    match draw.choice(["file", "folder", "pipe", *links]):
        case "file":
            path.write_text("{}\n")
        case "folder":
            write_files(path, {"inner.txt": "Ours.\n"})
        case "pipe" if path.name != ".gitignore":  # git itself would wait for it
            os.mkfifo(path)
        case target:
            path.symlink_to(draw.choice([root / target, os.path.relpath(root / target, path.parent)]))


def odd_project(top, seed, files):
    draw = random.Random(seed)
    root = write_files(top / "project", {"AGENTS.md": "Notes.\n", "docs/a.md": "", **files})
    write_files(top, {"outside/file": "Not ours.\n", "shared/a.md": ""})
    link_files(top / "shared", {"back": "../project/AGENTS.md", "again": "."})
    for name in draw.sample(NAMES, len(NAMES)):
        put_something_at(root / name, draw, root)
    if seed % 3:
        in_git(root if seed % 3 == 1 else top)
    return root


@pytest.mark.parametrize("seed", range(60))
def test_a_copy_holds_the_projects_files_and_no_way_out(seed, tmp_path):
    root = odd_project(tmp_path / "users", seed, {})
    copy, before = write_files(tmp_path / "copy", SAMPLE_FILES), contents(tmp_path / "users")

    (shipment := find_shipment(root)).copy_to(copy)

    assert contents(tmp_path / "users") == before
    assert all(os.path.realpath(path).startswith(str(copy)) for path in contents(copy))
    for name in (name for name in shipment.files if (root / name).is_file()):
        assert (copy / name).read_bytes() == (root / name).read_bytes()
    assert subfolder_of(copy).resolve().parent == copy and subfolder_of(copy).is_dir()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "files",
    [{".claude/settings.json": settings("cat >/dev/null")}, pytest.param(OPENCODE, marks=needs_bun)],
    ids=["claude-code", "opencode"],
)
def test_an_odd_project_passes_and_is_left_as_it_was(seed, files, tmp_path):
    root = odd_project(tmp_path, seed, files)
    before = contents(tmp_path)

    report = check([root])

    assert (report.exit_code, problems(report)) == (0, [])
    assert contents(tmp_path) == before


def test_a_hook_reads_a_linked_claude_md_from_a_linked_settings_folder(tmp_path):
    files = {
        "AGENTS.md": "Ours.\n",
        "agent/settings.json": settings('sh "$CLAUDE_PROJECT_DIR/.claude/hooks/read.sh"'),
        "agent/hooks/read.sh": 'cat >/dev/null\ngrep -q Ours "$CLAUDE_PROJECT_DIR/CLAUDE.md"\n',
    }
    link_files(write_files(tmp_path, files), {"CLAUDE.md": "AGENTS.md", ".claude": "agent"})

    report = check([tmp_path])

    assert (report.exit_code, problems(report)) == (0, [])


@needs_namespace
@pytest.mark.parametrize("name", ["private.log", "private", "hook.sh", "skills/a/SKILL.md"])
def test_a_file_that_cannot_be_read_matters_only_if_it_is_used(name, tmp_path):
    files = {"private.log": "", "private/data": "", "hook.sh": "cat >/dev/null\n", "skills/a/SKILL.md": ""}
    plugin_with(tmp_path, {"Stop": 'sh "${CLAUDE_PLUGIN_ROOT}/hook.sh"'}, files)
    (tmp_path / name).chmod(0)

    argv = [*AS_A_USER, sys.executable, "-m", "hookproof", "check", "--only", "claude.exit.crash"]
    done = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True)

    (tmp_path / name).chmod(0o700)
    is_used = not name.startswith("private")
    assert done.returncode == (2 if is_used else 0)
    assert (f"cannot read {tmp_path / name}" in done.stderr) == is_used
