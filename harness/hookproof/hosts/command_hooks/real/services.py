"""The fake services of a scenario. The real host calls `http` handlers itself, so theirs need a port."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from urllib.parse import urlsplit

from hookproof.fakes.http import REFUSE, FakeService, Reply
from hookproof.fakes.network import Network
from hookproof.hosts.command_hooks.real.setting import Setting
from hookproof.model.activity import Request
from hookproof.model.sandbox import Sandbox


class Services:
    def __init__(
        self, box: Sandbox, setting: Setting, ports: Iterable[int], in_last_step: Callable[[], bool]
    ) -> None:
        self._scenario, self._in_last_step, self._answered = setting.scenario, in_last_step, 0
        world = setting.scenario.world
        up = world.service.name != REFUSE or world.responder is not None
        self._for_handlers = FakeService(self._answer_handler)
        for handler in setting.plugin.handlers if up or setting.scenario.http_handlers_succeed else ():
            with suppress(OSError, ValueError, KeyError):
                self._for_handlers.listen(box.bind(urlsplit(handler.spec["url"]).port or 80))
        self.network = Network(
            box, setting.places.world, self._respond, up=up, ports=ports, extras=world.extras
        )

    def close(self) -> None:
        self._for_handlers.close()
        self.network.close()

    def _answer_handler(self, request: Request) -> Reply:
        if self._scenario.http_handlers_succeed:
            return Reply(body=b"")
        return self.network.service.answer(request) or Reply(502)

    def _respond(self, request: Request) -> Reply:
        if self._scenario.world.responder:
            return self._scenario.world.responder(request)
        if self._scenario.subject and not self._in_last_step():
            return Reply()
        self._answered += 1
        return self._scenario.world.service.reply(self._answered - 1)
