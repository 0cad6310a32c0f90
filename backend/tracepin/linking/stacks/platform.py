"""The platform's side of an anchor, where an AOSP, vendor or kernel tree is selected."""

import re

from tracepin.domain.anchor import Anchor, Frame
from tracepin.linking.resolve.resolver import Resolver
from tracepin.linking.sites.labels import label_sites
from tracepin.linking.sites.site import Site
from tracepin.linking.stacks.frames import is_kernel, spots

# Every wait ends in these, so they say nothing about this one.
_SCHEDULER = re.compile(r"_*(?:switch_to|(?:io_|preempt_)?schedule\w*|finish_task_switch)\b")


def platform_sites(resolver: Resolver, anchor: Anchor, *, with_kernel: bool = False) -> list[Site]:
    """Where the platform writes the slice; or else the kernel function that the thread was in."""
    trees = {scope.codebase_id for scope in resolver.facts.scopes if scope.kind != "app_source"}
    as_label = anchor.model_copy(update={"is_app_label": True})
    found = label_sites(resolver, as_label) if trees and not anchor.is_app_label else []
    found = [site for site in found if site.location.codebase_id in trees]
    frames = [Frame(function=call.function, module="kernel") for call in anchor.blocked_calls[:1]]
    sampled = (frame for stack in anchor.stacks[:1] for frame in stack.frames if is_kernel(frame))
    frames += [frame for frame in sampled if not _SCHEDULER.match(frame.function)]
    for frame in frames[:1] if with_kernel or not found else ():
        reason = f"The trace shows the thread inside the kernel's {frame.function}."
        found += [Site(spot.location, [], True, reason) for spot in spots(resolver, frame)]
    return found
