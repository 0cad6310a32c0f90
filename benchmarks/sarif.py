"""Holds our SARIF, of a run and of a comparison, against the standard's own schema.

usage: python benchmarks/sarif.py SCHEMA

SCHEMA is sarif-2.1/schema/sarif-schema-2.1.0.json of github.com/oasis-tcs/sarif-spec.
"""

import json
import sys
import tempfile
from pathlib import Path

import jsonschema

from tracepin.app.comparisons import CompareRequest, compare
from tracepin.app.context import App
from tracepin.app.request import RunRequest, SourceRequest
from tracepin.app.runs import Run
from tracepin.app.settings import Settings
from tracepin.bundled import bundled
from tracepin.report.formats import render


def main(schema):
    start, scroll = (bundled("traces") / f"demo-{name}.pftrace" for name in ("startup", "scroll"))
    source = SourceRequest(folders=[bundled("codebases") / "demo-shop"])
    with tempfile.TemporaryDirectory() as home:
        app = App(Settings(home=Path(home)))
        analyses = {
            "a run": Run(app, RunRequest(trace=scroll, source=source)).execute(),
            "a run without source": Run(app, RunRequest(trace=start)).execute(),
            "a comparison": compare(
                app, CompareRequest(baseline=[scroll], candidate=[start], source=source)
            ),
        }
    for name, analysis in analyses.items():
        log = json.loads(render(analysis, "sarif"))
        rules = json.loads(Path(schema).read_text(encoding="utf-8"))
        jsonschema.validate(log, rules, format_checker=jsonschema.FormatChecker())
        print(f"{name}: valid, with {len(log['runs'][0]['results'])} results")


if __name__ == "__main__":
    main(*sys.argv[1:])
