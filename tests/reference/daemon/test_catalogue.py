"""What the daemon offers, in the cases that its contracts leave out."""

import shutil
import threading
from contextlib import ExitStack, closing

import pytest

from cortex_ref.daemon.catalogue import Catalogue
from cortex_ref.daemon.names import served_names
from cortex_ref.sdk import library_process
from cortex_ref.sdk.errors import BrokenPlugin, Cancelled
from cortex_ref.sdk.wire_types import Invocation
from hookproof_contracts.cortex.daemon import plugins as samples
from hookproof_contracts.cortex.daemon.plugins import SKILL
from support import wait_until, write_files

needs_cc = pytest.mark.skipif(not shutil.which("cc"), reason="cc is not on PATH")


@pytest.fixture
def said():
    return []


@pytest.fixture
def start(environment, said):
    with ExitStack() as opened:
        yield lambda: opened.enter_context(closing(Catalogue(environment, said.append)))


@pytest.fixture
def library(plugins, tmp_path, monkeypatch):
    """Installs the sample library with one edit of its source."""

    def install(old, new):
        source = (samples._SAMPLES / "library.c").read_text()
        assert old in source
        with monkeypatch.context() as patch:
            patch.setattr(samples, "_SAMPLES", write_files(tmp_path, {"library.c": source.replace(old, new)}))
            plugins.install_library("library", "one")

    return install


def call(catalogue, name, cancelled=None, **tool_input):
    return catalogue.look().tools[name].tool.call(tool_input, Invocation(), cancelled)


@pytest.mark.parametrize(
    ("wanted", "served"),
    [
        ([("a", "x"), ("b", "y")], ["x", "y"]),
        ([("a", "x"), ("b", "x"), ("c", "a__x")], ["a__x_2", "b__x", "a__x"]),
        ([("a", "x y"), ("a", "x.y"), ("b", "")], ["a__x_y", "a__x_y_2", "_"]),
        ([("p" * 70, "x"), ("p" * 71, "x")], ["p" * 64, "p" * 62 + "_2"]),
    ],
)
def test_names_are_unique_and_fit_a_model(wanted, served):
    assert served_names(wanted) == served


def test_a_schema_that_mcp_cannot_carry_costs_only_its_own_tool(plugins, start, said):
    plugins.install("notes", {"loose": "", "text": ""})
    text = (file := plugins.manifest_file("notes")).read_text()
    text = text.replace('type = "object"', "properties = { any = true }", 1)
    file.write_text(text.replace('type = "object"', 'type = "string"'))
    schemas = {name: served.schema for name, served in start().latest.tools.items()}
    assert schemas == {"loose": {"type": "object", "properties": {"any": {}}}}
    assert said == ["notes: `text` is left out: its `input_schema` takes no object, as MCP needs"]


def test_a_disabled_plugin_stays_so_through_a_broken_edit(plugins, start, said):
    plugins.install("notes", {"note": ""}, {"prompts/style.md": "Be brief."})
    catalogue, sound = start(), (file := plugins.manifest_file("notes")).read_text()
    for text in (f'trust = "quarantined"\n{sound}', "", sound.replace("lib/tool.py", "lib/absent")):
        file.write_text(text)
        offer = catalogue.look()
        assert offer.tools == offer.prompts == {}
    assert "it stays disabled" in said[-1]


def test_a_damaged_home_does_not_end_the_daemon(plugins, start, said):
    plugins.install("notes", {"note": ""})
    catalogue = start()
    (catalogue.folder / "caf\udce9").mkdir()
    assert list(catalogue.look().tools) == ["note"] and said[0].startswith("caf?: it is not served")
    shutil.rmtree(catalogue.folder.parent)
    catalogue.folder.parent.touch()
    assert list(catalogue.look().tools) == ["note"] and "cannot be read: Not a directory" in said[1]


def test_who_may_use_a_skill_and_what_is_no_skill(plugins, start, said):
    files = {
        "skills/mine/SKILL.md": SKILL.replace("---\n", "---\nagent_invocable: false\n", 1),
        "skills/theirs/SKILL.md": SKILL.replace("---\n", "---\nuser_invocable: False\nwhen_to_use: Now\n", 1),
        "skills/theirs/examples/SKILL.md": "Part of that skill.",
        "skills/shared/notes.md": SKILL,
        "skills/README.md": SKILL,
        "skills/index.md": "# Skills",
        "skills/broken/SKILL.md": "No frontmatter.",
        "prompts/README.md": "What lies here.",
        "prompts/tone/formal.txt": "\ufeff# Formal tone\r\nWrite in full.",
    }
    plugins.install("guide", {"skill": "its own"}, files)
    offer = start().latest
    assert {name: text.description for name, text in offer.prompts.items()} == {
        "mine": "Review a change.",
        "tone_formal": "Formal tone",
    }
    assert list(offer.tools) == ["guide__skill", "cortex__skill"]
    assert offer.tools["cortex__skill"].tool.descriptor.description.endswith(
        "are:\n- theirs: Review a change. When to use: Now"
    )
    assert [notice.split()[1] for notice in said if "left out" in notice] == ["skills/broken/SKILL.md"]


@needs_cc
@pytest.mark.parametrize(("statement", "cause"), [("_exit(3);", "exited with status 3"), ("pause();", "1 s")])
def test_a_library_that_does_not_load_stops_no_other(
    statement, cause, plugins, library, start, said, monkeypatch
):
    monkeypatch.setattr(library_process, "LOAD_LIMIT", 1 if "pause" in statement else 60)
    library("    *out =", f"{statement} *out =")
    plugins.install("notes", {"note": ""})
    assert list(start().look().tools) == ["note"]
    assert len(said) == 1 and cause in said[0]


@needs_cc
def test_a_native_call_is_given_up_when_it_is_late_or_cancelled(library, start):
    library('tool.\\",', 'tool.\\",\\"timeout_secs\\":1,')
    catalogue, cancelled = start(), threading.Event()
    assert call(catalogue, "hang").output == "hang timed out after 1 s (timeout_secs)"
    cancelled.set()
    with pytest.raises(Cancelled):
        call(catalogue, "hang", cancelled)


@needs_cc
def test_a_library_is_disabled_and_uninstalled_at_once_and_never_replaced_by_a_crash(plugins, start):
    plugins.install_library("library", "one")
    catalogue, sound = start(), (file := plugins.manifest_file("library")).read_text()
    file.write_text(f'trust = "disabled"\n{sound}')
    assert catalogue.look().tools == {}
    file.write_text(sound)
    assert call(catalogue, "say").output == "one" and catalogue.look().notices == []

    plugins.install_library("library", "two")
    for tool, cause in (("crash", "SIGABRT"), ("say", "SIGABRT, and .* restart")):
        with pytest.raises(BrokenPlugin, match=cause):
            call(catalogue, tool)
    plugins.home.uninstall("library")
    assert catalogue.look().tools == {}


@needs_cc
def test_what_a_library_has_started_ends_with_its_crash(plugins, library, start):
    library("abort();", "flock(open(LOCK, O_RDONLY), LOCK_SH); if (!fork()) sleep(300); abort();")
    with pytest.raises(BrokenPlugin, match="SIGABRT"):
        call(start(), "crash")
    wait_until(plugins.is_unlocked)
