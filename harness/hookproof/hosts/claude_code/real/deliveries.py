"""How Claude Code sets a hook's text among others."""

import re

from hookproof.hosts.claude_code.facts import FACTS
from hookproof.hosts.command_hooks.real.deliveries import HeardTexts

_LABEL = re.compile(rf"\b({'|'.join(FACTS.events)})(?::\w+|(?= hook| says))")


class Heard(HeardTexts):
    before = r"^|(?<=: )"
    after = re.compile(r"$|[\n<)\]]| This hook comes from")

    def is_for(self, event: str, label: str) -> bool:
        named = _LABEL.findall(label)
        return not named or event in named
