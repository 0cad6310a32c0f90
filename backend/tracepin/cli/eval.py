"""`tracepin eval`: how well a model does on cases with known answers."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from tracepin.cli import options
from tracepin.cli.present import format_option, present, table
from tracepin.cli.result import progress_line
from tracepin.cli.wiring import open_app
from tracepin.domain.errors import BadInput, Failed

if TYPE_CHECKING:
    from tracepin.app.evaluation import Evaluation

_CONDITIONS = ("A0", "A1", "A2", "A3", "A4")
_HEADER = ["", "PACK", "RUNS", "RIGHT", "IN ANSWER", "FALSE", "UNCHECKED", "CALLS", "TOKENS IN/OUT"]
_EXIT_STATUS = {"PASSED": 0, "FAILED": 1, "REAL PROVIDER NOT AVAILABLE": Failed.exit_status}


@click.command("eval")
@click.option("--model", "models", multiple=True, metavar="NAME", help="Give it once for each.")
@click.option("--cases", type=options.PATH, metavar="FILE", help="Instead of the bundled demos.")
@click.option(
    "--condition",
    "conditions",
    type=click.Choice(_CONDITIONS),
    multiple=True,
    default=_CONDITIONS,
    help="No source, metadata_only, provider_send, with an index, the wrong source. Default: all.",
)
@click.option("--repeat", type=click.IntRange(1), default=1, show_default=True)
@click.option("--send-to-provider", is_flag=True, help="Allow sending the source of your --cases.")
@format_option
def evaluate_models(
    models: tuple[str, ...],
    cases: Path | None,
    conditions: tuple[str, ...],
    repeat: int,
    send_to_provider: bool,
    output_format: str,
) -> int:
    """Score a model on cases with known answers."""
    from tracepin.app.evaluation import evaluate, load_cases

    app, loaded = open_app(), load_cases(cases)
    names = models or tuple(filter(None, [app.settings.model]))
    if not names:
        raise BadInput("Name the model to evaluate with --model.")
    may_send = send_to_provider or not cases
    with progress_line() as emit:
        results = [
            evaluate(
                app,
                name,
                loaded,
                conditions=conditions,
                repeat=repeat,
                may_send=may_send,
                emit=emit,
            )
            for name in names
        ]
    present(output_format, {"evaluations": results}, "\n\n".join(map(_shown, results)))
    return max(_EXIT_STATUS[each.verdict] for each in results)


def _shown(evaluation: "Evaluation") -> str:
    rows = [
        (
            s.condition,
            "yes" if s.with_context_pack else "no",
            s.runs,
            f"{s.right_lines}/{s.known_lines}",
            f"{s.right_lines_in_answer}/{s.known_lines}",
            s.false_corroborated,
            s.unchecked,
            s.calls,
            f"{s.input_tokens:,}/{s.output_tokens:,}",
        )
        for s in evaluation.scores
        if s.runs
    ]
    skipped = {f"{s.condition} was skipped: {s.skipped}." for s in evaluation.scores if s.skipped}
    lines = [f"{evaluation.model}: {evaluation.verdict}. {evaluation.reason}"]
    return "\n".join([*lines, *([table(_HEADER, rows)] if rows else []), *sorted(skipped)])
