"""Turns on Compose's section for each composable, by AndroidX's tracing handshake."""

import re

from tracepin.app.record.device import Device

_LIBRARY = "androidx.tracing.perfetto"
_RESULT = re.compile(r"Broadcast completed: result=(-?\d+)")
_VERSION = re.compile(r'"requiredVersion":"([\w.-]+)"')
_NO_RECEIVER = 0
_ENABLED = (1, 2)
# The native library is missing, of another version, or damaged.
_BAD_BINARY = (11, 12, 13)


def enable_compose(device: Device, package: str, *, for_next_start: bool) -> str | None:
    """What to tell the user, if that failed. The broadcast starts the app if it is not running."""
    action = "ENABLE_TRACING_COLD_START" if for_next_start else "ENABLE_TRACING"
    receiver = f"{package}/{_LIBRARY}.TracingReceiver"
    reply = device.shell(
        "am", "broadcast", "-a", f"{_LIBRARY}.action.{action}", receiver, check=False
    )
    result = int(found[1]) if (found := _RESULT.search(reply)) else _NO_RECEIVER
    if result in _ENABLED:
        return None
    if result == _NO_RECEIVER:
        return (
            "The app did not answer Compose's tracing broadcast. If it uses Compose, add "
            "androidx.compose.runtime:runtime-tracing and androidx.tracing:tracing-perfetto-binary "
            "to the build that you record, and the trace will name each composable."
        )
    if result in _BAD_BINARY:
        version = f":{found[1]}" if (found := _VERSION.search(reply)) else ""
        return (
            "The trace will name no composable. Add "
            f"androidx.tracing:tracing-perfetto-binary{version} to the build that you record."
        )
    return f"The trace will name no composable. The app answered: {reply.splitlines()[-1][:400]}"
