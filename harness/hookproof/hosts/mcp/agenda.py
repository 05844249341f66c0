"""Take steps until the server ends, and find which step ended it."""

from collections import Counter, deque
from collections.abc import Iterable

from hookproof.hosts.mcp.client import Client
from hookproof.hosts.mcp.record import Exchange, ExchangeEnding
from hookproof.hosts.mcp.stdio import Stdio
from hookproof.hosts.mcp.steps import ProbeStep, Purpose, sign_of_life

_MISHAPS_OF_A_KIND = 2  # each costs a start or a long wait
_TOOL_CALLS = (Purpose.CALL, Purpose.ARGUMENTS)


class Agenda:
    def __init__(self, steps: Iterable[ProbeStep]) -> None:
        self._steps = deque(steps)
        self._mishaps: Counter[Purpose] = Counter()
        self._in_doubt: list[Exchange] = []  # those of the step that is to be tried again

    def work_off(self, client: Client) -> bool:
        """False if the server is no longer fit for the steps that remain."""
        record = client.record
        while self._steps:
            step = self._steps.popleft()
            if not self._is_worth_taking(step, client):
                continue
            if step.purpose in _TOOL_CALLS and isinstance(client.line, Stdio):
                client.line.before_tools()
            earlier = len(record.exchanges)
            ending = step.take(client).ending
            self._settle_doubt(ending)
            # A tool can answer first and end the server some steps later, so the step gets a second try.
            if ending == ExchangeEnding.CLOSED and any(
                e.purpose in _TOOL_CALLS for e in record.exchanges[:earlier]
            ):
                self._in_doubt = record.exchanges[earlier:]
                self._steps.appendleft(step)
                return False
            self._mishaps[step.purpose] += ending not in (ExchangeEnding.ANSWERED, ExchangeEnding.EMPTY)
            # One that is still at work on a request would leave the next ones unanswered too.
            if record.closed or (
                ending != ExchangeEnding.ANSWERED and sign_of_life(client, "").response is None
            ):
                return False
        return True

    def _is_worth_taking(self, step: ProbeStep, client: Client) -> bool:
        is_spent = not client.has_room or self._mishaps[Purpose.AFTERMATH] >= _MISHAPS_OF_A_KIND
        return self._mishaps[step.purpose] < _MISHAPS_OF_A_KIND and not (
            step.purpose in _TOOL_CALLS and is_spent
        )

    def _settle_doubt(self, second_try: ExchangeEnding) -> None:
        is_cleared = bool(self._in_doubt) and second_try != ExchangeEnding.CLOSED
        self._mishaps[Purpose.AFTERMATH] += is_cleared
        for exchange in self._in_doubt:
            exchange.purpose = Purpose.AFTERMATH if is_cleared and exchange.id is not None else ""
        self._in_doubt = []
