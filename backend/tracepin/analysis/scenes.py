"""Which scenes a run examines, and what the trace lacks for them."""

import re
from collections.abc import Sequence

from tracepin.domain.analysis import Budget
from tracepin.domain.claim import Claim
from tracepin.domain.errors import BadInput
from tracepin.engine.client import QueryTimeout
from tracepin.skills.catalog import needs, scenes
from tracepin.skills.recording import Recording, not_recorded

# Whatever the complaint, a long section on the main thread may be its cause.
ALWAYS = "main_thread"


def asked_for(named: Sequence[str], question: str | None) -> list[str]:
    if unknown := [name for name in named if name not in scenes()]:
        raise BadInput(f"There is no scene `{unknown[0]}`. Choose from {', '.join(scenes())}.")
    if named:
        return [name for name in scenes() if name in named]
    text = (question or "").lower()
    return [name for name, scene in scenes().items() if any(_says(text, w) for w in scene.words)]


def to_examine(recording: Recording, asked: Sequence[str], budget: Budget) -> list[str]:
    if budget == "full":
        return list(scenes())
    likely = iter(
        asked or (name for name in scenes() if name != ALWAYS and _shows(recording, name))
    )
    chosen = [next(likely, ALWAYS)] if budget == "fast" else likely
    return list(dict.fromkeys([ALWAYS, *chosen]))


def bears_on(claim: Claim, asked: Sequence[str]) -> bool:
    """Whether a claim answers what the user asked about. A slow section may, by what it did."""
    if not asked or claim.scene != ALWAYS:
        return not asked or claim.scene in (None, *asked)
    answers = {
        "startup": claim.startup_ms > 0,
        "frames": claim.on_main_thread,
        "anr": claim.on_main_thread,
        "io": claim.kind in ("binder", "lock", "io"),
        "threads": claim.kind in ("runnable", "wait", "lock"),
        "memory": claim.kind == "gc",
        "cpu": claim.kind == "cpu",
        "power": claim.kind == "cpu" and not claim.on_main_thread,
    }
    return any(answers.get(scene, True) for scene in asked)


def expected(recording: Recording, asked: Sequence[str]) -> Sequence[str]:
    """The scenes whose data the user would miss."""
    if recording.has("sections"):
        return [ALWAYS, *asked]
    # A profile or a dump is whole without sections.
    if any(recording.has(name) for name, need in needs().items() if need.stands_alone):
        return asked
    return [ALWAYS, *asked] if asked else [_recorded_for(recording)]


def missing(recording: Recording, wanted: Sequence[str]) -> list[str]:
    needed = dict.fromkeys(need for scene in wanted for need in scenes()[scene].needs)
    return [not_recorded(n, recording.focus.process) for n in needed if not recording.has(n)]


def _recorded_for(recording: Recording) -> str:
    """The scene that the recording's config was written for, as far as it tells."""
    [about] = recording.look_up("trace_info")[0]
    config = about["config"] or ""
    meant = (name for name, scene in scenes().items() if any(w in config for w in scene.in_config))
    return next(meant, ALWAYS)


def _shows(recording: Recording, name: str) -> bool:
    probe = scenes()[name].probe
    try:
        return not probe or recording.finds(probe)
    except QueryTimeout:
        return True  # its skills will tell what they could not read


def _says(text: str, word: str) -> bool:
    if not word.isascii():
        return word in text
    # A short word must stand whole: `ram` is not in `ramp`.
    end = r"s?(?![a-z])" if len(word) <= 3 else ""
    return bool(re.search(rf"(?<![a-z]){re.escape(word)}{end}", text))
