"""`tracepin run` and `tracepin demo`: the main job."""

from typing import Any

import click

from tracepin.bundled import bundled
from tracepin.cli import options
from tracepin.cli.present import say
from tracepin.cli.result import Report, progress_line


@click.command()
@options.trace_argument
@click.argument("question", required=False)
@options.source_options
@options.process_option
@options.mapping_option
@click.option(
    "--mode",
    type=click.Choice(["fast", "auto", "full"]),
    default="auto",
    help="The likeliest scene, those that show trouble (the default), or all of them.",
)
@click.option(
    "--scene",
    "scenes",
    multiple=True,
    metavar="NAME",
    help="Look only at: startup, frames, anr, io, threads, memory, cpu or power.",
)
@click.option("--range", "time_range", metavar="START..END", help="Look only at, say, 1.5s..2s.")
@click.option("--section", metavar="NAME", help="Look only inside this section.")
@options.skills_option
@click.option("--no-cache", is_flag=True, help="Do not reuse or keep this trace's query results.")
@options.report_options
def run(section: str | None, no_cache: bool, **rest: Any) -> int:
    """Say what was slow in a trace, and which line caused it."""
    from tracepin.app.context import App
    from tracepin.app.request import RunRequest
    from tracepin.app.runs import Run
    from tracepin.domain.analysis import Selection

    report = Report.taken_from(rest)
    source = options.source_request(rest)
    request = RunRequest(
        source=source, selection=Selection(section=section), use_cache=not no_cache, **rest
    )
    with progress_line() as emit:
        analysis = Run(App(), request, emit).execute()
    return report.deliver(analysis)


@click.command()
@options.report_options
@click.pass_context
def demo(context: click.Context, /, **report: Any) -> Any:
    """Run on the bundled demo: a small app, and a generated trace of its slow start."""
    say("This trace is generated, not recorded. Try your own: tracepin run TRACE --source APP_DIR")
    trace, source = bundled("traces") / "demo-startup.pftrace", bundled("codebases") / "demo-shop"
    return context.invoke(run, trace=trace, folders=[source], **report)
