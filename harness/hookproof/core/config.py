"""`hookproof.toml`, which an author keeps in the plugin's folder."""

import tomllib
from dataclasses import dataclass, fields
from pathlib import Path

from hookproof.core.errors import UsageError
from hookproof.core.words import suggestion

FILE = "hookproof.toml"
FORMAT = 1
LONGEST_HOOK_LIMIT = 3600


@dataclass(frozen=True)
class Config:
    hook_limit: float = 10  # seconds that a hook without a `timeout` may run
    intended_stop_loop: bool = False


def read_config(root: Path) -> Config:
    path = root / FILE
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return Config()
    except UnicodeDecodeError:
        raise UsageError(f"{path}: save it as UTF-8") from None
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise UsageError(f"{path}: {error}") from None
    if (version := values.pop("format", FORMAT)) != FORMAT:
        raise UsageError(f"{path}: format {version!r} is unknown; this hookproof reads format {FORMAT}")
    known = [field.name for field in fields(Config)]
    for key in values:
        if key not in known:
            raise UsageError(f"{path}: unknown key `{key}`{suggestion(key, known)}")
    config = Config(**values)
    if type(config.hook_limit) not in (int, float) or not 0 < config.hook_limit <= LONGEST_HOOK_LIMIT:
        raise UsageError(f"{path}: `hook_limit` must be a number of seconds, up to {LONGEST_HOOK_LIMIT}")
    if not isinstance(config.intended_stop_loop, bool):
        raise UsageError(f"{path}: `intended_stop_loop` must be true or false")
    return config
