"""What was read from a pasted report."""

from dataclasses import dataclass, field
from typing import Literal

from tracepin.inputs.profile import Frame

#   dump        threads at one instant
#   violation   a stack that StrictMode logged
#   contention  a wait for a monitor that ART logged: the waiter, then the owner
#   exception   the stack of a crash, or of an error that was logged
Kind = Literal["dump", "violation", "contention", "exception"]


@dataclass
class Lock:
    address: str | None
    class_name: str | None
    frame: int  # the index of the frame that takes it, innermost first


@dataclass
class Thread:
    name: str | None = None
    state: str | None = None
    art_tid: int | None = None  # the dump's own numbering, which "held by thread 21" uses
    system_tid: int | None = None
    # None where neither the report nor the stack's outermost frames tell.
    is_main: bool | None = None
    kernel_state: str | None = None
    frames: list[Frame] = field(default_factory=list)
    locked: list[Lock] = field(default_factory=list)
    wait_kind: str | None = None
    waits_for: Lock | None = None
    holder_art_tid: int | None = None
    holder_name: str | None = None

    def held(self) -> list[Lock]:
        """A dump still lists a monitor that its thread gave up by waiting on it."""
        given_up = self.waits_for.address if self.waits_for else None
        return [lock for lock in self.locked if lock.address is None or lock.address != given_up]


@dataclass
class Process:
    pid: int | None = None
    name: str | None = None
    time: str | None = None
    announced_threads: int = 0
    # What the Java heap can still grow by.
    free_bytes: int | None = None
    threads: list[Thread] = field(default_factory=list)


@dataclass
class Dump:
    """The stacks that were taken together."""

    kind: Kind = "dump"
    # Why the system declared an ANR; or the class of the violation or exception.
    subject: str | None = None
    # False for a bugreport's survey of the whole device, whose first process is a bystander.
    is_about_first: bool = True
    # Only frames, with nothing around them that says what they are.
    is_bare: bool = True
    is_logged: bool = False
    # One for each time that the same was logged; 0 where no duration was.
    durations_ms: list[float] = field(default_factory=list)
    processes: list[Process] = field(default_factory=lambda: [Process()])

    def threads(self) -> list[Thread]:
        return [thread for process in self.processes for thread in process.threads]


@dataclass
class Leak:
    class_name: str
    # Each as `a.b.Class.field`, from the GC root on.
    path: list[str]
    # Those of them that LeakCanary could not rule out.
    suspects: list[str]
    retained_bytes: int | None


@dataclass
class Report:
    dumps: list[Dump] = field(default_factory=list)
    leaks: list[Leak] = field(default_factory=list)
    # The first value of each kind of fact that `facts.py` knows.
    facts: dict[str, str] = field(default_factory=dict)
    names_by_pid: dict[int, str] = field(default_factory=dict)
    # Lines that look like frames, but are of no form that we know; and the first of them.
    unread_count: int = 0
    first_unread: str = ""
