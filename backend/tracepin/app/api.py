"""The one public function."""

from collections.abc import Sequence
from os import PathLike

from pydantic import ValidationError

from tracepin.app.context import App
from tracepin.app.request import RunRequest
from tracepin.app.runs import Run
from tracepin.domain.analysis import Analysis, Budget
from tracepin.domain.errors import BadInput
from tracepin.domain.model import problems_of
from tracepin.domain.source import SourceMode

AnyPath = str | PathLike[str]


def analyze(
    trace: AnyPath,
    question: str | None = None,
    *,
    source: AnyPath | Sequence[AnyPath] = (),
    codebase_ids: Sequence[str] = (),
    revision: str | None = None,
    code_aware: SourceMode | None = None,
    send_to_provider: bool = False,
    part: str | None = None,
    process: str | None = None,
    mapping: AnyPath | None = None,
    mode: Budget = "auto",
    model: str | None = None,
) -> Analysis:
    """Does what `tracepin run` does; each argument is the flag of that name.

    The result is stored in the data folder, too. Bad input raises `TracepinError`.
    """
    selected = {
        "folders": [source] if isinstance(source, str | PathLike) else source,
        "codebase_ids": codebase_ids,
        "revision": revision,
        "code_aware_mode": code_aware,
        "send_to_provider": send_to_provider,
    }
    asked = {"question": question, "process": process, "mapping": mapping, "mode": mode}
    try:
        request = RunRequest.model_validate(
            {"trace": trace, "part": part, "source": selected, "model": model, **asked}
        )
    except ValidationError as error:
        raise BadInput(f"An argument is wrong: {problems_of(error)}.") from error
    return Run(App(), request).execute()
