"""The life of one server, from the call that starts it to its end."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import anyio

from cortex_ref.memory.errors import CortexError, Forbidden
from cortex_ref.prism.audit import Audit
from cortex_ref.prism.confine import how_to_unconfine, undeclared_note
from cortex_ref.prism.errors import ServerError
from cortex_ref.prism.home import PrismHome
from cortex_ref.prism.launch import PrismLaunch
from cortex_ref.prism.output_allowance import OutputAllowance
from cortex_ref.prism.permissions import address_of
from cortex_ref.prism.process import ServerProcess
from cortex_ref.prism.session import Conversation, connect, explain
from cortex_ref.process_tree import GRACE, ProcessTree

Answer = TypeVar("Answer")

START_LIMIT = 30.0  # seconds, or the call timeout where that is longer
MOST_PROCESSES = 256
_SAMPLE_EVERY = 1.0


class ManagedServer:
    def __init__(self, launch: PrismLaunch, home: PrismHome, audit: Audit) -> None:
        self.launch, self._manifest, self._home, self._audit = launch, launch.manifest, home, audit
        self.tree = ProcessTree(home.mark_of(launch.manifest.name))
        self.process: ServerProcess | None = None
        self._meter = OutputAllowance(partial(self.stop, "flooded", grace=0))
        self._session: Conversation | None = None
        self._settled = asyncio.Event()  # it is ready, or never will be
        self._scope = anyio.CancelScope()
        self._calls, self._last_used = 0, time.monotonic()
        self._retirement: tuple[str, str] | None = None
        self._ending: CortexError | None = None
        self._grace = GRACE
        self.life = asyncio.create_task(self._live())

    @property
    def takes_calls(self) -> bool:
        return not (self._ending or self._retirement) and (not self.process or self.process.is_alive)

    @property
    def is_ending(self) -> bool:
        return self._ending is not None

    async def ask(self, request: Callable[[Conversation], Awaitable[Answer]]) -> Answer:
        self._calls += 1
        self._meter.allow_for(self._calls)
        try:
            await self._settled.wait()
            if self._ending or not self._session:
                raise self._ending or AssertionError
            with anyio.fail_after(self._manifest.timeout):
                return await request(self._session)
        except CortexError:
            raise
        except TimeoutError:
            # It may be stuck for good, and then every later call would time out as well.
            late = f"gave no answer within {self._manifest.timeout:g} s"
            self.retire("timeout", late)
            raise ServerError("timeout", f"{self._manifest.name} {late}") from None
        except Exception as error:
            code, words = explain(error)
            if code in ("unreachable", "session-lost"):
                await asyncio.wait([self.life], timeout=1 if self.process else 0.05)  # its exit says more
                self.stop(code, words)
            raise self._ending or ServerError(code, f"{self._manifest.name} {words}") from None
        finally:
            self._calls -= 1
            self._last_used = time.monotonic()
            if self._retirement:
                self.retire(*self._retirement)

    def retire(self, code: str, words: str) -> None:
        """Stop, once the calls under way are over."""
        self._retirement = code, words
        if not self._calls:
            self.stop(code, words)

    def stop(self, code: str, words: str, *, grace: float = GRACE) -> None:
        self._end_with(ServerError(code, f"{self._manifest.name} {words}"), grace)

    def _end_with(self, ending: CortexError, grace: float = GRACE) -> None:
        if not self._ending:
            self._ending, self._grace = ending, grace
            self._scope.cancel()
            self._settled.set()

    async def _live(self) -> None:
        try:
            await self._start()
            with self._scope:
                async with anyio.create_task_group() as tasks:
                    tasks.start_soon(self._watch)
                    await self._talk()
        except CortexError as refusal:
            self._end_with(refusal)
        except Exception as error:
            self.stop(*explain(error))
        finally:
            self.stop("closed", "was stopped, since its manager is closing")
            usage = self.tree.usage()
            killed = await self.tree.end(self._grace)
            if self.process:
                self.process.resources.close()
            assert self._ending
            self._log(
                "stopped",
                reason=self._ending.code,
                detail=str(self._ending),
                killed=killed,
                **usage._asdict(),
            )

    async def _start(self) -> None:
        await self.tree.end(GRACE)  # what a killed manager may have left
        if not self.launch.argv:
            return
        if self._manifest.transport != "stdio" and await self._is_listening():
            if self.launch.permissions:
                raise Forbidden(
                    f"{self._manifest.name} is refused: an unconfined server has {self._manifest.url}. "
                    f"{how_to_unconfine(self.launch.folder)}"
                )
            return
        process = ServerProcess(self._meter, self._crashed)
        try:
            await process.start(self.launch, self._home, self.tree, self._log)
        except BaseException as error:
            process.resources.close()
            if not isinstance(error, OSError):
                raise
            cause = f"{error.filename or self.launch.argv[0]}: {error.strerror}"
            raise ServerError("not-started", f"{self._manifest.name} cannot be started: {cause}") from None
        self.process = process
        self._log("started", pid=process.pid, argv=self.launch.argv, confined=bool(self.launch.permissions))

    def _crashed(self, words: str) -> None:
        if self.launch.permissions and not self._manifest.permissions:
            words += f"\n{undeclared_note(self.launch.folder)}"
        self.stop("crashed", words)

    async def _talk(self) -> None:
        while self.process and self._manifest.transport != "stdio" and not await self._is_listening():
            await asyncio.sleep(0.05)
        async with connect(self._manifest, self.process, self._meter, self._log) as self._session:
            self._settled.set()
            await anyio.sleep_forever()

    async def _watch(self) -> None:
        manifest, start_limit = self._manifest, max(START_LIMIT, self._manifest.timeout)
        started = time.monotonic()
        while True:
            await asyncio.sleep(min(_SAMPLE_EVERY, max(manifest.idle_timeout / 4, 0.05)))
            usage, now = self.tree.usage(), time.monotonic()
            if usage.memory_mb > manifest.max_memory_mb:
                used = f"used {usage.memory_mb:g} MiB of memory, and may use {manifest.max_memory_mb:g}"
                self.stop("resources", used, grace=0)
            elif usage.processes > MOST_PROCESSES:
                self.stop("resources", f"ran more than {MOST_PROCESSES} processes", grace=0)
            elif not self._session and now - started > start_limit:
                self.stop("not-started", f"was not ready within {start_limit:g} s")
            elif not self._calls and now - self._last_used > manifest.idle_timeout:
                self.stop("idle", f"was idle for {manifest.idle_timeout:g} s")

    async def _is_listening(self) -> bool:
        with suppress(OSError):
            _, writer = await asyncio.open_connection(*address_of(self._manifest.url) or ())
            writer.close()
            return True
        return False

    def _log(self, event: str, **details: Any) -> None:
        try:
            self._audit.record(self._manifest.name, event, **details)
        except OSError as error:
            self.stop("unaudited", f"was stopped, since its audit trail cannot be written: {error}")
