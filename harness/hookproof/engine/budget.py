"""How many runs one line of inquiry may make. It counts no seconds, so that load changes no verdict."""

from dataclasses import dataclass


@dataclass
class Budget:
    """Each follow-up has its own, so that what it tries does not depend on the other contracts chosen."""

    left: float  # infinite with --deep
    is_spent: bool = False  # something was left untried

    def take(self, runs: int) -> bool:
        """Whether that many may be made. If so, they are counted."""
        if runs > self.left:
            self.is_spent = True
            return False
        self.left -= runs
        return True
