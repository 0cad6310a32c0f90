"""The worst frames in words, each with where its own time went."""

from dataclasses import dataclass

from tracepin.analysis.wording import quoted
from tracepin.domain.analysis import Analysis, JankyFrame
from tracepin.domain.breakdown import Node, heavy_path
from tracepin.domain.units import ms
from tracepin.report.breakdown import shortened

_NAMED = 3
_STAGES = {
    "RenderThread": "on the render thread",
    "GPU": "waiting for the GPU",
    "SurfaceFlinger": "drawn in time, but shown late by SurfaceFlinger",
}


@dataclass
class WorstFrame:
    sentence: str
    root: Node | None


def worst_frames(analysis: Analysis) -> list[WorstFrame]:
    """None of them where the jank is too slight to have been broken down."""
    roots = {root.ts: root for root in analysis.breakdown if root.kind == "frame"}
    is_felt = roots or any(claim.scene == "frames" for claim in analysis.claims)
    frames = [frame for frame in analysis.worst_frames if frame.ts in roots or not roots]
    return [
        WorstFrame(_sentence(analysis, frame, roots.get(frame.ts)), roots.get(frame.ts))
        for frame in (frames[:_NAMED] if is_felt and not analysis.comparison else [])
    ]


def _sentence(analysis: Analysis, frame: JankyFrame, root: Node | None) -> str:
    at = f"At {max(0, frame.ts - analysis.trace.start_ts) / 1e9:.3f} s"
    parts = [_STAGES.get(frame.at_fault or "")]
    if frame.delay_ms and frame.delay_ms >= frame.duration_ms / 4:
        parts.append(f"{ms(frame.delay_ms)} before it could start")
    path = heavy_path(root)[1:] if root and frame.at_fault != "SurfaceFlinger" else []
    if named := [node for node in path if node.kind in ("section", "function")]:
        # The innermost slices are often a sliver of the frame, and the outermost says nothing.
        large = [node for node in named if node.total_ms >= frame.duration_ms / 3] or named[:1]
        ours = [node for node in named if node.origin == "app"]
        parts += [
            f"{ms(node.total_ms)} in {quoted(shortened(node.name, 48))}"
            for node in named
            if node is large[-1] or (ours and node is ours[0])
        ]
    return ", ".join(filter(None, [f"{at}: {ms(frame.duration_ms)}", *parts]))
