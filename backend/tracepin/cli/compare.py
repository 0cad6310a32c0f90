"""`tracepin compare`: did the build get slower, and at which line?"""

from pathlib import Path
from typing import Any

import click

from tracepin.cli import options
from tracepin.cli.result import Report, progress_line
from tracepin.cli.wiring import open_app
from tracepin.domain.errors import BadInput

_SIDES = ("--baseline", "--candidate")
_TRACES: dict[str, Any] = {
    "type": options.PATH,
    "multiple": True,
    "required": True,
    "metavar": "TRACE...",
}
_REGRESSION = 1


class _SidesTakeLists(click.Command):
    """Click gives an option one value, but a shell expands `--baseline old/*` to many."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spelled: list[str] = []
        flag = ""
        for argument in args:
            if argument.startswith("-"):
                flag = argument.partition("=")[0]
            elif flag in _SIDES and spelled[-1] != flag:
                spelled.append(flag)
            spelled.append(argument)
        return super().parse_args(ctx, spelled)


@click.command(cls=_SidesTakeLists)
@click.option("--baseline", **_TRACES, help="Runs of the old build: files, folders or zips.")
@click.option("--candidate", **_TRACES, help="Runs of the new build.")
@options.source_options
@options.process_option
@options.mapping_option
@click.option(
    "--baseline-mapping",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The old build's mapping.txt, so that two minified builds match.",
)
@click.option(
    "--metric",
    "metrics",
    multiple=True,
    metavar="NAME",
    help="A figure to test, such as startup.duration_ms or frames.p99_ms. At most three.",
)
@click.option(
    "--threshold",
    "threshold_percent",
    type=lambda text: float(text.removesuffix("%")),
    default="5",
    metavar="PERCENT",
    help="Ignore smaller changes. Default: 5.",
)
@click.option("--floor-ms", default=1.0, help="Ignore changes of less time too. Default: 1.")
@click.option("--since", metavar="REV", help="Say whether each line changed after this revision.")
@options.report_options
def compare(**given: Any) -> int:
    """Compare the runs of two builds. Exits with 1 for a regression."""
    from pydantic import ValidationError

    from tracepin.app.comparisons import CompareRequest
    from tracepin.app.comparisons import compare as compare_builds
    from tracepin.domain.model import problems_of

    report = Report.taken_from(given)
    try:
        request = CompareRequest(source=options.source_request(given), **given)
    except ValidationError as error:
        raise BadInput(f"{problems_of(error)}. See `tracepin compare --help`.") from error
    with progress_line() as emit:
        analysis = compare_builds(open_app(), request, emit)
    status = report.deliver(analysis)
    is_regression = analysis.comparison and analysis.comparison.verdict == "regression"
    return _REGRESSION if is_regression else status
