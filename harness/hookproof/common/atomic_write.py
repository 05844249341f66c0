"""Write files whole: after a full disk, a signal or a crash, each is the old one or the new one."""

import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from hookproof.common.signals import stops_deferred
from hookproof.model.errors import UsageError


def write_whole(files: Mapping[Path, bytes]) -> None:
    """None is replaced until all are on disk. Each keeps its mode and owner. A link is not followed."""
    with stops_deferred():
        _write(files)


def _write(files: Mapping[Path, bytes]) -> None:
    drafts = {path: path.with_name(f".hookproof-{os.urandom(8).hex()}") for path in files}
    try:
        for path, draft in drafts.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with draft.open("xb") as file:
                if path.is_file():
                    with suppress(OSError, AttributeError):  # such as for root in a container
                        os.chown(draft, path.stat().st_uid, path.stat().st_gid)
                    shutil.copymode(path, draft)
                file.write(files[path])
                file.flush()
                os.fsync(file.fileno())
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()
