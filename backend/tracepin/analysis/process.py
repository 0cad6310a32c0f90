"""Which app a trace is about. Real traces hold bystanders that are busier than it."""

import re
from collections.abc import Callable, Sequence

from tracepin.domain.analysis import Process
from tracepin.domain.errors import NotFound
from tracepin.skills.recording import Record

_NAMED_IN_CONFIG = re.compile(r'\b(?:atrace_apps|process_cmdline|target_cmdline): "([^"*]+)"')
_PID_IN_CONFIG = re.compile(r"\b(?:target_)?pid: (\d+)")
# They draw and run in front in almost every trace, so that proves nothing about them.
_SYSTEM_APPS = re.compile(
    r"systemui|ndroid\.systemu|launcher|inputmethod|com\.android\.shell", re.I
)
_THREAD_NAME_CHARS = 15


def named_in(config: str | None) -> list[str]:
    # Configs name lmkd in order to record the kills of other processes.
    return [
        name for name in dict.fromkeys(_NAMED_IN_CONFIG.findall(config or "")) if name != "lmkd"
    ]


def belongs_to(process_name: str, package: str) -> bool:
    """Allows a suffix such as `.debug` or `:remote`, and a name cut to a thread's length."""
    has_suffix = process_name.startswith((f"{package}:", f"{package}."))
    return process_name == package or has_suffix or _is_cut(process_name, package)


def _is_cut(process_name: str, package: str) -> bool:
    return len(process_name) == _THREAD_NAME_CHARS and package.endswith(process_name)


def choose_process(
    processes: Sequence[Record], wanted: str | None, source_ids: list[str], config: str | None
) -> Process | None:
    """`processes` are the rows of the skill of that name."""
    pids = set(map(int, _PID_IN_CONFIG.findall(config or "")))
    configured = [*named_in(config), *(p["name"] for p in processes if p["pid"] in pids)]

    def is_configured(process: Record) -> bool:
        return any(belongs_to(process["name"], name) for name in configured)

    def likelihood(process: Record) -> tuple[object, ...]:
        signs = (process[sign] for sign in ("frames", "profile_rows", "section_ms"))
        return (process["launches"] > 0, is_configured(process), *signs)

    ranked = sorted(processes, key=likelihood, reverse=True)
    active = [each for each in ranked if each["section_ms"] or each["profile_rows"]]
    apps = [p for p in active if p["is_app"] and not _SYSTEM_APPS.search(p["name"])]

    def chosen(process: Record, reason: str) -> Process:
        others = dict.fromkeys(p["name"] for p in [*apps, *active] if p["name"] != process["name"])
        # A trace may know a process only by its main thread, whose name keeps just the end.
        whole = (each for each in configured if _is_cut(process["name"], each))
        return Process(
            name=next(whole, process["name"]),
            pid=process["pid"],
            upid=process["upid"],
            reason=reason,
            runners_up=list(others)[:3],
        )

    if wanted:
        return chosen(_named(ranked, active, wanted), "you named it")

    def declared(process: Record) -> bool:
        return any(belongs_to(process["name"], each) for each in source_ids)

    if len(active) == 1 and " " in active[0]["name"] and not configured:
        return chosen(active[0], "it is the only process in the file")

    rules: list[tuple[str, Sequence[Record], Callable[[Record], object]]] = [
        ("the source declares its id", active, lambda p: declared(p) and is_configured(p)),
        ("the source declares its id", active, lambda p: p["name"] in source_ids),
        ("the source declares its id", active, declared),
        ("the recording's config names it", active, is_configured),
        ("the recording's config names it", ranked, is_configured),
    ]
    guesses: list[tuple[str, Sequence[Record], Callable[[Record], object]]] = [
        ("it was launched during the trace", active, lambda p: p["launches"]),
        ("the source declares its id", ranked, declared),
        ("it is the app that drew the most frames", apps, lambda p: p["frames"]),
        ("it is the app with the most profile data", apps, lambda p: p["profile_rows"]),
        ("it is the app in front", apps, lambda p: p["is_in_front"]),
        ("it drew the most frames", active, lambda p: p["frames"]),
        ("it is the app with the most time in sections", apps, lambda p: True),
        ("it has the most profile data", active, lambda p: p["profile_rows"]),
        ("it has the most time in sections", active, lambda p: True),
    ]
    # If the app that was to be recorded is missing, a bystander is no answer.
    for reason, among, fits in rules if configured else rules + guesses:
        if fitting := next(filter(fits, among), None):
            process = chosen(fitting, reason)
            if configured and not is_configured(fitting):
                process.instead_of = configured[0]
            return process
    if configured:
        absent = {"name": configured[0], "pid": None, "upid": None}
        return chosen(absent, "the recording's config names it, though it never ran")
    return None


def _named(ranked: Sequence[Record], active: Sequence[Record], wanted: str) -> Record:
    tests: list[Callable[[Record], bool]] = [
        lambda process: wanted in (process["name"], str(process["pid"])),
        lambda process: belongs_to(process["name"], wanted),
    ]
    for fits in tests:
        if found := next(filter(fits, ranked), None):
            return found
    names = list(dict.fromkeys(process["name"] for process in active or ranked))[:6]
    raise NotFound(
        f"The trace has no process `{wanted}`. Its likeliest are: {', '.join(names) or 'none'}. "
        "`tracepin skill run processes TRACE` lists them all.",
        code="PROCESS_NOT_FOUND",
    )
