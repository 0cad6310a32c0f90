"""Which build of the engine runs, and with what command."""

import sys
from dataclasses import dataclass
from pathlib import Path

from tracepin.domain.limits import MIB, Limits
from tracepin.engine import embedded
from tracepin.engine.child import Child

# The 32-bit build runs out of addresses at traces of 1.2 to 1.4 GB.
_WIDE_FROM_BYTES = 900 * MIB


@dataclass(frozen=True)
class Program:
    compile_cache: Path
    # A `trace_processor_shell`; None for the embedded engine.
    native: Path | None = None

    @property
    def identity(self) -> str:
        """Changes whenever the answers to a query may."""
        if not self.native or not self.native.exists():
            return str(self.native or embedded.VERSION)
        status = self.native.stat()
        return f"{self.native} {status.st_size} {status.st_mtime_ns}"

    def start(self, limits: Limits, trace_bytes: int) -> Child:
        memory_mib = limits.engine_memory_mib or _most_of_the_memory_mib()
        if self.native:
            return Child([str(self.native), "--stdiod"], memory_mib, caps_itself=False)
        wide = trace_bytes >= _WIDE_FROM_BYTES
        if not wide:
            memory_mib = min(memory_mib, 4095)
        host = [sys.executable, "-P", "-m", "tracepin.engine.host"]
        arguments = ["64" if wide else "32", str(memory_mib), str(self.compile_cache)]
        return Child([*host, *arguments], memory_mib, caps_itself=True)


def _most_of_the_memory_mib() -> int:
    import psutil

    return psutil.virtual_memory().total * 3 // 4 // MIB
