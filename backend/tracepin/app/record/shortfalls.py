"""What a new recording lacks, said while the device is still at hand."""

from collections.abc import Sequence
from pathlib import Path

from tracepin.app.record.plan import Plan
from tracepin.app.settings import Settings
from tracepin.app.traces import surveyed
from tracepin.domain.errors import TracepinError
from tracepin.skills.catalog import needs
from tracepin.skills.recording import Recording

# Android gives these only for an app that allows it, unless the system is a debuggable build.
_PROFILES = {"samples", "blocked_stacks", "allocations", "heap_dump"}
_PACKAGE = """
SELECT max(debuggable), max(profileable_from_shell) FROM package_list WHERE package_name = $name"""


def shortfalls(settings: Settings, trace: Path, plan: Plan, api: int) -> list[str]:
    try:
        with surveyed(settings, trace, process=plan.process) as recording:
            return _of(recording, plan.package, plan.expected(api))
    except TracepinError as error:
        return [f"The trace cannot be analysed for {plan.process}. {error.message}"]


def _of(recording: Recording, package: str, expected: Sequence[str]) -> list[str]:
    missing = [need for need in expected if not recording.has(need)]
    found = [f"The trace lacks {needs()[need].what}, so {needs()[need].limit}." for need in missing]
    # Both are None if the device did not list its packages.
    [[is_debuggable, is_profileable]] = recording.rows(_PACKAGE, {"name": package}).rows
    was_profiled = not _PROFILES.isdisjoint(set(expected) - set(missing))
    if is_debuggable:
        found.append(
            f"{package} is debuggable, and so runs slower than what users have. "
            "Record a profileable release build."
        )
    elif is_profileable == 0 and not was_profiled:
        found.append(
            f"{package} is not profileable, so Android gives no stack samples or heap data. Put "
            '<profileable android:shell="true"/> in its manifest, and record again.'
        )
    return found
