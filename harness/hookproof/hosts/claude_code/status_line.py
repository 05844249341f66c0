"""The `statusLine` command of a settings file. It is no hook, but the host starts it like one."""

from hookproof.hosts.command_hooks.answer import Answer
from hookproof.model.activity import Completed, Ending

STATUS_LINE = "StatusLine"


def read_status_line(completed: Completed) -> Answer:
    """The user sees stdout as it is, JSON too, but only after exit 0."""
    answer, stdout, stderr = Answer(), completed.stdout.strip(), completed.stderr.strip()
    if completed.ending not in (Ending.EXITED, Ending.NOT_STARTED):
        answer.drop(stdout, f"the command was stopped ({completed.ending}), so nothing is shown", "late")
    elif completed.exit == 0:
        answer.deliver("user", stdout, "stdout")
        answer.drop(stderr, "stderr of a status line reaches nobody", "stderr")
    else:
        answer.error = stderr or f"exit {completed.exit}, with no stderr"
        answer.drop(stdout, f"with exit {completed.exit}, the status line stays empty", "plain")
    return answer
