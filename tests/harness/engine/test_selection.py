"""`--changed` and `--shard`."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from hookproof import UsageError
from hookproof.engine.plan import plan
from support import path_without, plugin_with, write_files

PROJECT = Path(__file__).parents[3]
INDEX = ".claude-plugin/marketplace.json"
SCENARIO = """\
plugin: ../plugins/a
world:
  files: {notes.txt: {from: notes.txt}}
scenarios:
  stops:
    - event: Stop
      expect: allowed
"""


def index(*names, **of_b):
    entries = [{"name": f"p{n}", "source": f"./plugins/{name}"} for n, name in enumerate(names)]
    entries[1] |= of_b
    return json.dumps({"name": "shop", "owner": {"name": "Ada"}, "plugins": entries})


@pytest.fixture
def repository(tmp_path, git, monkeypatch):
    """On a branch off main, which has since changed a plugin of its own accord."""
    for name in ("a", "b", "é c"):
        plugin_with(tmp_path / "plugins" / name, {}, {"README.md": name * 99})
    files = {"tests/a.hookproof.yaml": SCENARIO, "tests/notes.txt": "", "shared/lib.sh": "", "README.md": ""}
    write_files(tmp_path, {INDEX: index("a", "b", "é c"), ".gitignore": "*.log\n", **files})
    (tmp_path / "plugins/b/lib").symlink_to("../../shared")
    git("init"), git("add", "."), git("commit", "-m", "Start"), git("branch", "work")
    write_files(tmp_path, {"plugins/a/later.md": ""})
    git("add", "."), git("commit", "-m", "Go on"), git("switch", "work")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def chosen(*paths, **options):
    jobs = [job for job in plan(paths, **options) if job.suite.name != "gate"]
    return {job.suite.name if job.suite.name != "claude-code" else job.target.root.name for job in jobs}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, set()),
        ({"README.md": "Docs.", "plugins/a/run.log": ""}, set()),
        ({"plugins/é c/README.md": "Edited."}, {"é c", "marketplace"}),
        ({"plugins/a/new.sh": ""}, {"a", "scenarios", "marketplace"}),
        ({"shared/lib.sh": "Linked."}, {"b", "marketplace"}),
        ({INDEX: index("a", "b", "é c", version="2.0.0")}, {"b", "marketplace"}),
        ({INDEX: index("a", "b", "é c") + "\r\n"}, {"marketplace"}),
        ({"tests/a.hookproof.yaml": SCENARIO + "# More.\n"}, {"scenarios"}),
        ({"tests/notes.txt": "Named."}, {"scenarios"}),
        ({"hookproof.toml": ""}, {"a", "b", "é c", "scenarios", "marketplace"}),
    ],
)
def test_what_a_change_selects(files, expected, repository, git):
    write_files(repository, files)
    assert chosen(changed="main") == expected
    git("add", "."), git("commit", "--allow-empty", "-m", "Change")
    assert chosen(changed="main") == expected and not chosen(changed="HEAD")


def test_a_renamed_file_counts_at_both_ends(repository, git):
    git("mv", "plugins/b/README.md", "plugins/é c/OLD.md")
    assert chosen("plugins", changed="main") == {"b", "é c"}


def test_a_changed_entry_counts_where_only_its_plugin_is_named(repository, monkeypatch):
    write_files(repository, {INDEX: index("a", "b", "é c", version="2.0.0")})
    monkeypatch.chdir("plugins")
    assert chosen("a", "b", changed="main") == {"b"}


def test_a_deleted_plugin_fails_only_while_it_is_listed(repository, cli):
    shutil.rmtree("plugins/é c")
    code, said, _ = cli("check", "--changed=main")
    assert code == 1 and "does not exist" in said
    write_files(repository, {INDEX: index("a", "b")})
    assert cli("check", "--changed=main")[0] == cli("check", "plugins/é c", "--changed=main")[0] == 0
    assert cli("check", "plugins/never", "--changed=main")[0] == 2


def test_what_git_cannot_see_is_always_checked(repository):
    plugin_with(repository / "build.log", {})
    assert chosen("build.log", "plugins", mcp=["server"], changed="main") == {"build.log", "mcp"}


def test_nothing_changed_is_green_and_says_so(repository, cli):
    assert cli("check", "--changed=main")[:2] == (0, "NOTHING TO CHECK: No plugin changed since main.\n")
    assert cli("check", "--changed=main", "--only=opencode.*")[0] == 2
    nox = [sys.executable, "-m", "nox", "-f", PROJECT / "noxfile.py", "--no-venv", "-s", "contracts", "--"]
    ran = subprocess.run([*nox, ".", "--changed", "main", "--shard", "1/1"], capture_output=True, text=True)
    assert ran.returncode == 0 and "No plugin changed since main and falls in shard 1/1." in ran.stdout


def test_a_change_that_the_chosen_contracts_skip_is_green(repository, cli):
    write_files(repository, {"plugins/b/README.md": "Edited."})
    code, said, _ = cli("check", "--changed=main", "--only=claude.stop.*")
    assert (code, said.startswith("NOTHING TO CHECK")) == (0, True)
    assert cli("check", "plugins/b", "--changed=main", "--only=claude.stop.*")[0] == 2
    options = ["--hookproof=.", "--hookproof-changed=main", "--hookproof-only=claude.stop.*"]
    ran = subprocess.run([sys.executable, "-m", "pytest", *options], capture_output=True, text=True)
    assert (ran.returncode, "NOTHING TO CHECK" in ran.stdout) == (0, True)


def test_a_changed_entry_counts_behind_a_link(repository, git):
    git("mv", INDEX, "marketplace.json")
    (repository / INDEX).symlink_to("../marketplace.json")
    git("add", "."), git("commit", "-m", "Link")
    write_files(repository, {"marketplace.json": index("a", "b", "é c", version="2.0.0")})
    assert "b" in chosen(changed="HEAD")


def test_a_submodule_is_judged_by_the_project_around_it(repository, git, tmp_path_factory):
    upstream = plugin_with(tmp_path_factory.mktemp("upstream"), {})
    git("init", cwd=upstream), git("add", ".", cwd=upstream), git("commit", "-m", "Start", cwd=upstream)
    git("-c", "protocol.file.allow=always", "submodule", "add", upstream, "plug")
    assert chosen("plug", changed="main") == {"plug"}
    git("commit", "-m", "Add it")
    assert chosen("plug", changed="HEAD") == set()


def test_before_the_first_commit_all_has_changed(tmp_path, git):
    git("init", cwd=plugin_with(tmp_path / "a", {})), git("add", ".", cwd=tmp_path / "a")
    assert chosen(str(tmp_path / "a"), changed="HEAD") == {"a"}


def test_a_reference_that_cannot_be_used_is_an_error(repository, git, cli, tmp_path_factory, monkeypatch):
    for ref in ("absent", "--output=x", ""):
        with pytest.raises(UsageError, match="no such commit"):
            plan([], changed=ref)
    git("commit", "--allow-empty", "-m", "Work")
    outside = tmp_path_factory.mktemp("outside")
    git("clone", "--depth=1", "--no-single-branch", repository.as_uri(), outside / "shallow")
    for ref in ("origin/main", "HEAD~1"):
        with pytest.raises(UsageError, match=r"shallow.*fetch-depth: 0"):
            plan([str(outside / "shallow")], changed=ref)
    with pytest.raises(UsageError, match="needs a git repository"):
        plan([str(plugin_with(outside / "plain", {}))], changed="main")
    monkeypatch.setenv("PATH", path_without(outside / "bin", "git")["PATH"])
    assert cli("check", "--changed=main", "--isolation=portable")[0] == 127


def test_shards_are_complete_disjoint_and_stable(tmp_path, git, monkeypatch):
    def shards(path):
        return [chosen(path, suites=["claude-code"], shard=f"{n}/3") for n in (1, 2, 3)]

    names = "abcdefghij"
    for name in names:
        plugin_with(tmp_path / "one/plugins" / name, {})
    git("init", cwd=tmp_path / "one")
    monkeypatch.chdir(tmp_path / "one")
    before = shards(".")
    assert sorted(name for shard in before for name in shard) == list(names) and all(before)

    monkeypatch.chdir(tmp_path)
    plugin_with((tmp_path / "one").rename("elsewhere") / "plugins/added", {})
    assert [shard - {"added"} for shard in shards("elsewhere/plugins")] == before


def test_an_empty_shard_is_green_and_says_so(cli, tmp_path):
    plugin_with(tmp_path, {})
    runs = [cli("check", "--only=claude.load.*", "--format=json", f"--shard={n}/2") for n in (1, 2)]
    reports = sorted((json.loads(said) for _, said, _ in runs), key=lambda report: len(report["targets"]))
    assert [code for code, *_ in runs] == [0, 0] and [len(report["targets"]) for report in reports] == [0, 1]
    assert reports[0]["note"].startswith("No plugin falls in shard")


@pytest.mark.parametrize("shard", ["0/2", "3/2", "1", "1/0", "a/b", ""])
def test_a_bad_shard_is_refused(shard, cli):
    code, _, error = cli("check", f"--shard={shard}")
    assert code == 2 and "I/N" in error
