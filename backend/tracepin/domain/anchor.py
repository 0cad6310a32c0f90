"""A thing in the trace that can be read again.

An anchor is plain data and holds all that the linker needs, so it can be cached and sent between
machines. Times are sums over all of the anchor's instances, and cover only the time that it owns:
a child section that has an anchor of its own is left out.
"""

from typing import Literal

from pydantic import Field

from tracepin.domain.model import Model, Nanos, is_none

# What a thread was doing:
#   cpu       running
#   runnable  ready to run, but without a CPU
#   sleep     asleep until a timer, as far as the trace shows
#   wait      asleep until another thread woke it
#   lock      waiting for a monitor or a mutex
#   binder    waiting for another process to reply
#   io        in uninterruptible sleep, which is mostly the disk
#   gc        held up by the garbage collector
#   unknown   no scheduling data covers the time
Activity = Literal["cpu", "runnable", "sleep", "wait", "lock", "binder", "io", "gc", "unknown"]

#   slices      one section, or its repeats
#   interval    a stretch of one thread's time, in no section
#   stack       call stacks: CPU samples, allocations, traced methods or a dumped thread
#   heap_class  the instances of a Java class
#   fact        a skill's row that points at no code, such as a counter's growth
AnchorType = Literal["slices", "interval", "stack", "heap_class", "fact"]

# The waits that a user feels; see domain/breakdown.py.
Felt = Literal["startup", "frames", "freeze", "input", "tasks", "selection"]

# Whose code it is, judged by its name alone. `runtime` is the kernel, ART and the like.
Origin = Literal["app", "library", "platform", "runtime"]


class Frame(Model):
    """One stack frame, spelled as the trace spells it: perhaps mangled or obfuscated."""

    function: str
    module: str | None = None
    build_id: str | None = None
    file: str | None = None
    line: int | None = None
    origin: Origin = "app"
    # Other functions that it may equally be: R8 gives many one name, and only a line tells which.
    alternatives: list[str] = Field(default_factory=list, exclude_if=lambda names: not names)


class Stack(Model):
    frames: list[Frame]  # innermost first
    weight: float  # in the anchor's `stack_unit`


class Child(Model):
    """The slices of one name inside a section, at any depth that the section owns."""

    name: str
    count: int
    total_ms: float
    # An app's own section: its time is not the anchor's, and neither is its code.
    is_app_label: bool = False
    # Its time is not the anchor's: it is a label, or a phase inside another.
    is_apart: bool = Field(False, exclude_if=lambda is_so: not is_so)


class Waker(Model):
    """A thread that ended the anchor's waits."""

    thread: str
    process: str | None = None
    in_same_process: bool
    count: int
    wait_ms: float


class BlockedCall(Model):
    """The kernel function in which the thread slept uninterruptibly."""

    function: str
    wait_ms: float


class BinderCall(Model):
    # Such as `IPackageManager::getPackageInfo`; None unless AIDL slices were recorded.
    method: str | None = None
    server: str | None = None
    count: int
    wait_ms: float


class OtherThread(Model):
    """Another thread of the same dump."""

    name: str
    activity: Activity = "unknown"
    frames: list[Frame]  # innermost first


class LockWait(Model):
    """Monitor contention, as ART or a thread dump describes it."""

    blocked: Frame | None = None
    owner: Frame | None = None
    owner_thread: str | None = None
    # What the owner mostly did meanwhile.
    owner_activity: Activity | None = None
    # How the owner is known. `inferred`: the report has no lock lines, and this thread is inside
    # the same class. `missing`: the report names a thread whose stack it lacks.
    owner_basis: Literal["named", "inferred", "missing", "unknown"] = "named"
    # From a dump: the owner, then the owner of the lock that it waits for, and so on.
    owners: list[OtherThread] = Field(default_factory=list, exclude_if=lambda each: not each)
    count: int
    wait_ms: float


class Anchor(Model):
    id: str = ""
    type: AnchorType = "slices"
    trace_sha256: str = ""
    # The name, start and whole duration of the worst instance.
    name: str
    ts: Nanos = 0
    dur: Nanos = 0
    # The name with its numbers replaced by `<n>`: what repeats, and other runs, have in common.
    label: str = ""
    # A few names of other instances, where they differ.
    other_names: list[str] = Field(default_factory=list)
    # False for a slice that the platform or a library is known to write.
    is_app_label: bool = False
    is_async: bool = False
    # The recording stopped before an instance ended, so its time is a lower bound.
    is_open: bool = False

    process: str | None = None
    thread: str | None = None
    tid: int | None = None
    on_main_thread: bool = False
    thread_count: int = 1

    count: int = 1
    # With those that are not counted, since nobody waited for them. None if all are counted.
    all_count: int | None = Field(None, exclude_if=is_none)
    # The time that the instances own; and from their starts to their ends, with all inside.
    total_ms: float = 0
    whole_ms: float = 0
    median_ms: float = 0
    worst_ms: float = 0
    size_bytes: int | None = None
    # Of `total_ms`, the part that fell in each kind of wait that the user felt. They may overlap.
    during: dict[Felt, float] = Field(default_factory=dict)
    # The times come from samples.
    is_estimate: bool = False

    # What the thread mostly did, and the milliseconds of each activity.
    activity: Activity = "unknown"
    states: dict[Activity, float] = Field(default_factory=dict)
    # Single unbroken waits of the main activity, to hold against a literal duration in the code.
    wait_count: int = 0
    median_wait_ms: float = 0
    longest_wait_ms: float = 0

    parents: list[str] = Field(default_factory=list)  # of the worst instance, innermost first
    children: list[Child] = Field(default_factory=list)  # longest first, as are the other lists
    # The heaviest path down from it, outermost first: what the app's line asked for.
    below: list[Child] = Field(default_factory=list, exclude_if=lambda each: not each)
    wakers: list[Waker] = Field(default_factory=list)
    blocked_calls: list[BlockedCall] = Field(default_factory=list)
    binder_calls: list[BinderCall] = Field(default_factory=list)
    locks: list[LockWait] = Field(default_factory=list)
    threads_created: int = 0

    stacks: list[Stack] = Field(default_factory=list)
    stack_unit: Literal["samples", "bytes", "ms", "threads"] = "samples"
    # The weight of all its stacks, with those too light to be listed. None if none is left out.
    stack_total: float | None = Field(None, exclude_if=is_none)
    # For a dumped wait whose other side the dump does not name: the threads that may be it.
    other_threads: list[OtherThread] = Field(default_factory=list, exclude_if=lambda each: not each)
    # The app's version, where a pasted report gives it.
    app_version: str | None = Field(None, exclude_if=is_none)
    # For a heap class: the fields that hold it, from the GC root on, each as `a.b.Class.field`.
    held_by: list[str] = Field(default_factory=list)

    # The names above have been made readable. Retracing twice would move their lines twice.
    is_retraced: bool = False
    # Why they may be wrong, or are still obfuscated, as a sentence.
    retrace_doubt: str | None = None
