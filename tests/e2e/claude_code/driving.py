"""What the tests of the real Claude Code share."""

from hookproof.hosts.claude_code.choice import open_host
from hookproof.hosts.claude_code.discover import discover
from hookproof.hosts.claude_code.loading import load


def host_for(root, lab):
    return open_host(load(next(discover(str(root)))), lab)


def announcement(session):
    """The host's own account of what it has loaded."""
    messages = (message for exchange in session.driver.exchanges for _, message in exchange.messages)
    return next((message for message in messages if message.get("subtype") == "init"), {})


def sent_to_the_model(session):
    questions = (asked for exchange in session.driver.exchanges for asked in exchange.questions)
    return "\n".join(text for asked in questions for text in asked.news)
