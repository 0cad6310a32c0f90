"""The platform's side of an anchor, where an AOSP, vendor or kernel tree is selected."""

import re

from tracepin.domain.anchor import Anchor, Frame
from tracepin.linking.labels import label_sites
from tracepin.linking.names import Names
from tracepin.linking.site import Site
from tracepin.linking.stacks.frames import is_kernel, spots

# Every wait ends in these, so they say nothing about this one.
_SCHEDULER = re.compile(r"_*(?:switch_to|(?:io_|preempt_)?schedule\w*|finish_task_switch)\b")


def platform_sites(names: Names, anchor: Anchor) -> list[Site]:
    """Where the platform writes the slice."""
    trees = {scope.codebase_id for scope in names.program.scopes if scope.kind != "app_source"}
    if anchor.is_app_label or not trees:
        return []
    found = label_sites(names, anchor.model_copy(update={"is_app_label": True}))
    return [site for site in found if site.location.codebase_id in trees]


def kernel_sites(names: Names, anchor: Anchor) -> list[Site]:
    """The kernel function in which the thread was blocked, or was sampled."""
    frames = [Frame(function=call.function, module="kernel") for call in anchor.blocked_calls[:1]]
    frames += [
        frame
        for stack in anchor.stacks[:1]
        for frame in stack.frames
        if is_kernel(frame) and not _SCHEDULER.match(frame.function)
    ]
    for frame in frames[:1]:
        reason = f"The trace shows the thread inside the kernel's {frame.function}."
        return [Site(spot.location, [], True, reason) for spot in spots(names, frame)]
    return []
