"""Only the user can allow `portable`. An ini file may be the checked plugin's own."""

import os
import shlex
from argparse import ArgumentParser
from collections.abc import Mapping

import pytest

from hookproof.model.errors import Exit
from hookproof.sandbox.isolation import VARIABLE
from hookproof.sandbox.levels import PORTABLE


def require_consent(config: pytest.Config, env_at_start: Mapping[str, str]) -> None:
    """pytest-env and its like set variables from an ini file, so only those from before them count."""
    parser = ArgumentParser(add_help=False, allow_abbrev=False, fromfile_prefix_chars="@")
    parser.add_argument("--hookproof-isolation", default=env_at_start.get(VARIABLE))
    words = [*shlex.split(env_at_start.get("PYTEST_ADDOPTS", "")), *map(str, config.invocation_params.args)]
    by_the_user = parser.parse_known_args(words)[0].hookproof_isolation
    in_effect = config.getoption("hookproof_isolation") or os.environ.get(VARIABLE)
    if in_effect == PORTABLE != by_the_user:
        pytest.exit(
            "hookproof: a configuration file asks for `portable` isolation, which runs plugin code "
            "unconfined. Only you can allow that: pass --hookproof-isolation portable, "
            f"or set {VARIABLE}=portable.",
            Exit.USAGE,
        )
