"""A write that fails leaves the files as they were."""

import resource
from contextlib import contextmanager

import pytest

from hookproof import UsageError
from hookproof.common.atomic_write import write_whole
from hookproof.engine import snapshots
from hookproof.engine.waive import Edit, apply
from hookproof.engine.waivers import WAIVERS
from support import write_files

LONG = "# A comment.\n" * 100


@contextmanager
def full_disk():
    """No file can grow past 100 bytes."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(UsageError, match=r"cannot write .*: File too large"):
        try:
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, before[1]))
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)


def contents(root):
    return {str(path.relative_to(root)): path.read_text() for path in root.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "write",
    [
        lambda root: write_whole({root / "a": b"It fits.", root / "b": LONG.encode()}),
        lambda root: snapshots.compare_in(root, "kept", "text", LONG, update=True),
        lambda root: apply(Edit(root), "Known."),
    ],
    ids=["several files", "a snapshot", "waivers"],
)
def test_a_full_disk_changes_no_file(tmp_path, write):
    files = {"a": "Old", "b": "Old", "kept/text.txt": "Old", WAIVERS: f"format = 1\n{LONG}"}
    write_files(tmp_path, files)
    with full_disk():
        write(tmp_path)

    assert contents(tmp_path) == files


def test_a_file_keeps_its_mode_and_a_link_is_not_followed(tmp_path):
    write_files(tmp_path, {"a": "Old", "elsewhere": "Old"})
    (tmp_path / "a").chmod(0o640)
    (tmp_path / "link").symlink_to("elsewhere")
    write_whole({tmp_path / name: b"New" for name in ("a", "link", "new/b")})

    assert contents(tmp_path) == {"a": "New", "link": "New", "elsewhere": "Old", "new/b": "New"}
    assert (tmp_path / "a").stat().st_mode & 0o777 == 0o640
