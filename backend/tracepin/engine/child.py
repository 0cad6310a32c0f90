"""One running engine process: its pipes, its deadline, its memory, and why it ended."""

import contextlib
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence

from tracepin.domain.errors import BadInput, Failed, TracepinError
from tracepin.engine import framing, guard

_WATCH_EVERY_S = 0.05


class Child:
    def __init__(self, command: Sequence[str], memory_mib: int, *, caps_itself: bool) -> None:
        pipe = subprocess.PIPE
        try:
            # In a session of its own, so that Ctrl-C reaches only us, and one kill takes its forks.
            self._process = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
            )
        except OSError as error:
            raise BadInput(
                f"The trace processor cannot be started: {error.strerror}. "
                "Correct TRACEPIN_TRACE_PROCESSOR, or unset it to use the embedded engine.",
                code="ENGINE_NOT_STARTED",
            ) from error
        self.pid = self._process.pid
        self._guard = subprocess.Popen(
            [sys.executable, "-I", "-S", guard.__file__, str(self.pid)],
            stdin=pipe,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._memory_mib = memory_mib
        self._caps_itself = caps_itself
        self._deadline: tuple[float, TracepinError] | None = None
        self._ended = threading.Event()
        self._ending = threading.Lock()
        self._cause: TracepinError | None = None
        self._log: deque[bytes] = deque(maxlen=3)
        self._logger = threading.Thread(target=self._keep_log, daemon=True)
        self._logger.start()
        threading.Thread(target=self._watch, daemon=True).start()

    @property
    def is_alive(self) -> bool:
        return not self._ended.is_set() and self._process.poll() is None

    @contextlib.contextmanager
    def within(self, seconds: float, overdue: TracepinError) -> Iterator[None]:
        """An exchange that must finish in time. One that stops halfway ends the child."""
        self._deadline = (time.monotonic() + seconds, overdue)
        try:
            yield
        except (EOFError, BrokenPipeError) as error:
            raise self._why_it_ended() from error
        except BaseException:
            self.kill()
            raise
        finally:
            self._deadline = None

    def send(self, message: bytes, tag: int = framing.MESSAGE) -> None:
        assert self._process.stdin
        try:
            self._process.stdin.write(framing.header(tag, len(message)))
            self._process.stdin.write(message)
            self._process.stdin.flush()
        except (OSError, ValueError) as error:  # a closed pipe, as each system reports it
            raise EOFError from error

    def receive(self) -> bytes:
        assert self._process.stdout
        try:
            tag, message = framing.read_frame(self._process.stdout)
        except ValueError as error:
            raise EOFError from error
        if tag != framing.MESSAGE:
            raise Failed(
                "TRACEPIN_TRACE_PROCESSOR does not speak the trace processor's protocol. "
                "Point it at a trace_processor_shell, or unset it.",
                code="ENGINE_FAILED",
            )
        return message

    def kill(self, cause: TracepinError | None = None) -> None:
        """Safe from any thread. An exchange under way raises `cause`."""
        with self._ending:
            if self._ended.is_set():
                return
            self._cause = cause
            self._ended.set()
            self._guard.kill()
            guard.kill_with_forks(self.pid)
            self._guard.communicate()
            self._process.wait()
            for pipe in (self._process.stdin, self._process.stdout):
                with contextlib.suppress(OSError):
                    assert pipe
                    pipe.close()

    def _keep_log(self) -> None:
        assert self._process.stderr
        with self._process.stderr as lines:
            self._log.extend(lines)

    def _watch(self) -> None:
        while not self._ended.wait(_WATCH_EVERY_S):
            deadline = self._deadline
            if deadline and time.monotonic() > deadline[0]:
                self.kill(deadline[1])
            elif deadline and not self._caps_itself and self._used_mib() > self._memory_mib:
                self.kill(self._out_of_memory())
            elif deadline and self._process.poll() is not None:
                self.kill()  # a fork that outlived it would keep the pipes open

    def _used_mib(self) -> float:
        import psutil

        try:
            return psutil.Process(self.pid).memory_info().rss / (1 << 20)
        except psutil.Error:
            return 0

    def _out_of_memory(self) -> Failed:
        return Failed(
            f"The engine ran out of memory at {self._memory_mib:,} MiB. "
            "Raise TRACEPIN_ENGINE_MEMORY_MIB, ask for less, or record a shorter trace.",
            code="ENGINE_OUT_OF_MEMORY",
        )

    def _why_it_ended(self) -> TracepinError:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        self.kill()
        if self._cause:
            return self._cause
        status = self._process.returncode
        if status == framing.OUT_OF_MEMORY:
            return self._out_of_memory()
        self._logger.join(1)
        last_words = b"".join(list(self._log)[-1:]).decode(errors="replace").strip()[:300]
        how = f"was killed by signal {-status}" if status < 0 else f"stopped with status {status}"
        return Failed(
            f"The engine {how}{f' ({last_words})' if last_words else ''}. "
            "Run it again; if that happens again, check free memory and `tracepin doctor`.",
            code="ENGINE_FAILED",
        )
