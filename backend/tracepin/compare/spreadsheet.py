"""A batch as CSV that a spreadsheet opens as text."""

import csv
import io

from tracepin.compare.causes import Batch
from tracepin.domain.terminal import printable

_FIGURES = ["trace_count", "trace_percent", "unit", "total", "p50", "p90", "p99"]
_HEADER = ["rank", "name", "kind", "process", *_FIGURES, "place", "status", "trace", "text"]
_STARTS_A_FORMULA = ("=", "+", "-", "@")


def as_csv(batch: Batch) -> str:
    """A row for each cause, then one for each file that was not counted."""
    rows = [
        {
            **cause.model_dump(include=set(_HEADER), by_alias=False),
            "rank": rank,
            "status": cause.binding and cause.binding.mechanism_status,
            "trace": cause.example_trace,
            "text": cause.example.text,
        }
        for rank, cause in enumerate(batch.causes, 1)
    ]
    rows += [
        {"kind": "bad_trace", "status": bad.code, "trace": bad.trace, "text": bad.message}
        for bad in batch.bad_traces
    ]
    rows += [
        {"kind": "left_out", "status": each.code, "trace": each.trace, "text": each.message}
        for each in batch.left_out
    ]
    # Without a byte order mark, Excel reads the file in the system's legacy encoding.
    file = io.StringIO()
    file.write("\ufeff")
    writer = csv.DictWriter(file, _HEADER, quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    writer.writerows({column: _as_text(cell) for column, cell in row.items()} for row in rows)
    return file.getvalue()


def _as_text(cell: object) -> object:
    """The file may be printed, now or later, so it holds no control character either."""
    if not isinstance(cell, str):
        return cell
    return "'" * cell.lstrip().startswith(_STARTS_A_FORMULA) + printable(cell)
