"""Which processes a sandbox holds."""

import os

import pytest

from hookproof.engine.lab import Lab
from hookproof.sandbox.supervise import Command, run_together
from hookproof.sandbox.toolchain import own_runtime
from support import ISOLATIONS


@pytest.mark.parametrize("isolation", ISOLATIONS)
def test_a_process_is_seen_in_the_middle_of_exec(isolation):
    env = {"PATH": os.defpath, "AGAIN": 'exec sh -c "$AGAIN"'}
    with Lab(isolation) as lab, lab.sandboxes.open(own_runtime()) as (box, folder):
        argv = ["sh", "-c", 'sh -c "$AGAIN" </dev/null >/dev/null 2>&1 &']
        run_together(box, [Command(argv, env, folder, b"", lambda _: 30)])
        assert all(box.processes() for _ in range(100))
