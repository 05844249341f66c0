"""hookproof faults a reply exactly where the official Python or TypeScript client refuses it."""

import json
import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from e2e.mcp.replies import edges, generated
from support import in_a_private_network, needs_namespace

pytestmark = [pytest.mark.real_host, needs_namespace]

PINNED = ("@modelcontextprotocol/client@2.6.0", "zod@4.6.7")
GENERATED = 400
# No request of a user's is lost with these messages, so a refusal of one only warns.
HARMLESS = {"ping": "mcp.wire.ping", "log": "mcp.wire.message"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("clients")
    options = ["--ignore-scripts", "--silent", "--no-audit", "--no-fund", "--prefer-offline"]
    subprocess.run(["npm", "install", "--prefix", made, *options, *PINNED], check=True)
    shutil.copy(Path(__file__).with_name("client.mjs"), made)
    return made


def verdicts_on(cases, folder):
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "TMPDIR": str(folder)}
    env["PYTHONPATH"] = str(Path(__file__).parents[2])
    argv = in_a_private_network([sys.executable, "-m", "e2e.mcp.verdicts"], folder)
    done = subprocess.run(
        argv, input=pickle.dumps(cases), cwd=folder, env=env, stdout=subprocess.PIPE, check=True
    )
    return json.loads(done.stdout)


def is_refused(case, verdict):
    """The client raises an error, or loses a tool or a notification."""
    if "error" in verdict:
        return True
    messages = case.messages()
    method = messages["log"].get("method")
    is_of_an_extension = isinstance(method, str) and method != "notifications/message"
    has_lost_a_log = verdict.get("logs", 0) < verdict["tools"] and not is_of_an_extension
    return verdict["tools"] < len(messages["tools/list"]["result"]["tools"]) or has_lost_a_log


def is_faulted(case, findings):
    warning = [HARMLESS.get(path[0]) for path, _ in case.changes]
    return any(
        status == "fail" or (status == "warn" and contract in warning) for status, contract, _ in findings
    )


def disagreements(cases, folder):
    found, refused = [], 0
    for case, (ours, python, typescript) in zip(cases, verdicts_on(cases, folder), strict=True):
        assert all(status in ("fail", "warn") for status, *_ in ours), f"{case}: {ours}"
        theirs = is_refused(case, python) or is_refused(case, typescript)
        refused += theirs
        if is_faulted(case, ours) != theirs:
            found.append(f"{case}\n  hookproof {ours}\n  Python {python}\n  TypeScript {typescript}")
    print(f"{len(cases)} replies, {refused} refused, {len(found)} disagreements")
    assert len(cases) / 10 < refused < len(cases) * 9 / 10, "both verdicts must be common"
    return found


def test_generated_replies(folder):
    assert not (found := disagreements(generated(GENERATED, seed=0), folder)), "\n".join(found)


def test_texts_of_a_set_form_and_other_edges(folder):
    assert not (found := disagreements(edges(), folder)), "\n".join(found)
