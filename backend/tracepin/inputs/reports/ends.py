"""The frames that a stack begins and ends with, which part stacks that nothing else does."""

import re

from tracepin.inputs.profile import Frame
from tracepin.inputs.reports.frames import JAVA_MODULE, is_native_method

_MAIN_ROOT = re.compile(r"\.(?:ActivityThread|ZygoteInit|SystemServer|NativeStart)\.main$")
_WORKER_ROOT = re.compile(
    r"(?:\.Thread|\.HandlerThread|\.TimerThread|\$Worker|\.NativeStart)\.run$"
    r"|\.Binder\.execTransact$|^__start_thread"
)
# What may still follow those.
_UNDER_A_ROOT = re.compile(
    r"^(?:com\.android\.internal\.os|dalvik\.system\.Native|java\.lang\.reflect)|[Xx]posed|\.run\w*$"
)
_INNERMOST = re.compile(r"\.(?:Unsafe\.park|nativePollOnce|transactNative)$")
# Input, sensors and vsync are handled inside the poll, and a call back inside a transaction.
_CALLED_BACK = re.compile(r"\.(?:dispatch|on[A-Z]|execTransact)\w*$")


def is_main_root(frame: Frame) -> bool:
    return bool(_MAIN_ROOT.search(frame.function))


def is_worker_root(frame: Frame) -> bool:
    return bool(_WORKER_ROOT.search(frame.function))


def is_another_stack(last: Frame, following: Frame, *, has_header: bool, line_between: str) -> bool:
    if last.module != JAVA_MODULE or ".Thread.parkFor" in last.function:
        return False
    if last.function.endswith(("ZygoteInit.main", "ActivityThread.main")):
        return not _UNDER_A_ROOT.search(following.function)
    is_innermost = bool(_INNERMOST.search(following.function))
    if is_innermost and not line_between and (has_header or _CALLED_BACK.search(last.function)):
        return False
    is_native = following.module != JAVA_MODULE or is_native_method(following)
    # An app may call a thread's `run` itself, where it meant `start`.
    if is_worker_root(last) and (is_native or line_between or not has_header):
        return not _UNDER_A_ROOT.search(following.function)
    return is_innermost or (is_native and " " in line_between)
