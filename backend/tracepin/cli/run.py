"""`tracepin run` and `tracepin demo`: the main job."""

import json
import os
import sys
from typing import Any

import click

from tracepin.bundled import bundled
from tracepin.cli import options
from tracepin.cli.present import say
from tracepin.cli.result import Report, progress_line
from tracepin.cli.wiring import open_app
from tracepin.domain.errors import BadInput


@click.command()
@options.trace_argument
@click.argument("question", required=False)
@options.source_options
@options.knowledge_option
@options.part_option
@options.process_option
@options.mapping_option
@options.model_option
@options.preview_option
@options.mode_option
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
    """Say what was slow in a trace or a pasted report, and which line caused it.

    With `-` for TRACE, it reads standard input.
    """
    from tracepin.domain.analysis import Selection

    question = rest["question"] or ""
    # A bare word, such as `memory`, is a question even if a folder has that name.
    if not question.isalpha() and os.path.isdir(question):  # noqa: PTH112 (Path raises on a long one)
        raise BadInput(f"{question} is a folder, not a question. Put --source before it.")
    return carry_out(selection=Selection(section=section), use_cache=not no_cache, **rest)


def carry_out(model: str | None, preview_send: bool, **rest: Any) -> int:
    """`rest` holds the source and report options, and fields of RunRequest."""
    from tracepin.app.pastes import keep_paste
    from tracepin.app.request import RunRequest
    from tracepin.app.runs import Run

    report = Report.taken_from(rest)
    app = open_app()
    if str(rest["trace"]) == "-":
        rest["trace"] = keep_paste(app, sys.stdin.buffer)
    model = None if model == "none" else model or app.settings.model
    request = RunRequest(source=options.source_request(rest), model=model, **rest)
    if preview_send and not model:
        raise BadInput("Without a model nothing is sent. Add --model NAME to --preview-send.")
    with progress_line() as emit:
        work = Run(app, request, emit)
        outcome = work.preview() if preview_send else work.execute()
    if not isinstance(outcome, dict):
        return report.deliver(outcome)
    report.output.write(f"{json.dumps(outcome, indent=2)}\n")
    return 0


@click.command()
@options.report_options
@click.pass_context
def demo(context: click.Context, /, **report: Any) -> Any:
    """Run on the bundled demo. It is a small app, with a generated trace of its slow start."""
    say("This trace is generated, not recorded. Try your own: tracepin run TRACE --source APP_DIR")
    trace, source = bundled("traces") / "demo-startup.pftrace", bundled("codebases") / "demo-shop"
    return context.invoke(run, trace=trace, folders=[source], model="none", **report)
