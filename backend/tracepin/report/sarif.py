"""SARIF 2.1.0, so that code scanning shows each finding on its line.

GitHub asks for more than the standard does: a location for every result, paths from the top of the
repository, a description and help for every rule, and a `primaryLocationLineHash`.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from tracepin import __version__
from tracepin.domain.analysis import Analysis
from tracepin.domain.comparison import Comparison
from tracepin.domain.source import CodeRef, Location
from tracepin.report.comparison import change_of
from tracepin.report.findings import Finding, findings_of
from tracepin.report.notes import about_the_selection, caveats, warnings

Json = dict[str, Any]

_NO_LINE = "No line was found for it, so it is shown here."
_HELP = (
    "The trace shows that this happened, and what it cost. The status says how sure the line is: "
    "`corroborated` is checked against the trace, `compatible` fits but is not proven, "
    "`ambiguous` is one of several, and `unverified` has no link to the code."
)


@dataclass
class _Result:
    rule: str
    level: str
    sentences: list[str | None]
    # Without times or lines, so that a finding stays the same alert from run to run.
    identity: list[object]
    place: Location | None = None
    related: list[tuple[str, CodeRef]] = field(default_factory=list)
    properties: Json = field(default_factory=dict)


def render(analysis: Analysis) -> str:
    comparison = analysis.comparison
    verdict = comparison and comparison.verdict
    results = [_of_finding(finding, analysis) for finding in findings_of(analysis)]
    if comparison and verdict == "regression" and not results:
        results = [_Result(verdict, "error", [analysis.summary], [comparison.tests[0].name])]
    results += _of_other_tests(comparison) if comparison else []
    notes = [
        {"level": "warning", "message": _message(f"{heading}: {note}")}
        for heading, note in warnings(analysis) + caveats(analysis)
    ]
    rules = [_rule(rule) for rule in dict.fromkeys(result.rule for result in results)]
    seen: Counter[str] = Counter()
    run = {
        "tool": {"driver": {"name": "Tracepin", "version": __version__, "rules": rules}},
        "invocations": [
            {
                "executionSuccessful": analysis.status == "completed",
                "toolExecutionNotifications": notes,
            }
        ],
        "columnKind": "unicodeCodePoints",
        "results": [_as_json(result, analysis, seen) for result in results],
        "properties": {"analysisId": analysis.id, "summary": analysis.summary, "verdict": verdict},
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2)


def _of_finding(finding: Finding, analysis: Analysis) -> _Result:
    claim, chief, comparison = finding.claim, finding.chief, analysis.comparison
    status = finding.status and f"({finding.status}) {finding.reason or ''}"
    if comparison:
        level = "error" if comparison.verdict == "regression" else "note"
    else:
        level = "warning" if claim.trace_status == "verified" else "note"
    return _Result(
        claim.kind or "finding",
        level,
        [claim.text, finding.change, status, finding.fix, about_the_selection(analysis)],
        [claim.anchors[0].label if claim.anchors else None, claim.on_main_thread],
        chief,
        [(role, place) for role, place in finding.places if place is not chief],
        {
            "claimId": claim.id,
            "cost": claim.cost,
            "status": finding.binding.mechanism_status if finding.binding else finding.status,
        },
    )


def _of_other_tests(comparison: Comparison) -> Iterator[_Result]:
    """Their claims are in analyses of their own, but a pull request should show them too."""
    for test in (each for each in comparison.tests[1:] if each.verdict == "regression"):
        blamed = [each for each in test.differences if each.claim_id]
        for each in blamed:
            status = each.mechanism_status and f"({each.mechanism_status})"
            words = [f"`{each.name}` in `{test.name}`:", change_of(each, comparison.since), status]
            rule = each.activity or each.kind
            yield _Result(rule, "error", words, [test.name, each.name], each.place)
        if not blamed:
            metric = test.metrics[0]
            words = [f"Regression in `{test.name}`. {metric.title}: {metric.effect[0]}."]
            yield _Result(test.verdict, "error", words, [test.name])


def _as_json(result: _Result, analysis: Analysis, seen: Counter[str]) -> Json:
    place = result.place
    identity = [result.rule, *result.identity, place and [place.file_path, place.symbol]]
    digest = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:32]
    seen[digest] += 1
    # Left to hash the line itself, GitHub would take all findings on the manifest for one.
    fingerprint = f"{digest}:{seen[digest]}"
    return {
        "ruleId": result.rule,
        "level": result.level,
        "message": _message(*result.sentences, None if place else _NO_LINE),
        "locations": [_location(place, analysis) if place else _app_location(analysis)],
        "relatedLocations": [
            {"id": number, "message": _message(role), **_location(other, analysis)}
            for number, (role, other) in enumerate(result.related)
        ],
        "partialFingerprints": {"primaryLocationLineHash": fingerprint, "tracepin/v1": fingerprint},
        "properties": result.properties,
    }


def _rule(rule: str) -> Json:
    kind = rule.replace("_", " ")
    return {
        "id": rule,
        "shortDescription": {"text": f"Performance: {kind}"},
        "fullDescription": {"text": f"A recording of the app shows a cost of the kind `{kind}`."},
        "help": {"text": _HELP, "markdown": _HELP},
        "properties": {"tags": ["performance"]},
    }


def _location(place: Location, analysis: Analysis) -> Json:
    checkouts = analysis.source_use_decision.checkouts
    prefix = next((each.prefix for each in checkouts if each.codebase_id == place.codebase_id), "")
    start, end, width = place.line_range.start, place.line_range.end, 1
    if isinstance(place, CodeRef) and place.today:
        start = end = place.today.line
    elif isinstance(place, CodeRef) and place.snippet and place.snippet_start_line:
        width = len("".join(place.snippet.split("\n")[end - place.snippet_start_line :][:1]))
    return _physical(prefix + place.file_path, start, end, width)


def _app_location(analysis: Analysis) -> Json:
    """The manifest or build file. Without source, there is only the trace to point at."""
    checkouts = analysis.source_use_decision.checkouts
    paths = [each.prefix + each.app_file for each in checkouts if each.app_file]
    paths += [each.file_path for each in analysis.source_references]
    return _physical(next(iter(paths), analysis.trace.name), 1, 1, 1)


def _physical(path: str, start: int, end: int, width: int) -> Json:
    region = {"startLine": start, "startColumn": 1, "endLine": end, "endColumn": width + 1}
    artifact = {"uri": quote(path, errors="replace"), "uriBaseId": "%SRCROOT%"}
    return {"physicalLocation": {"artifactLocation": artifact, "region": region}}


def _message(*sentences: str | None) -> Json:
    """In a message, square brackets make links and braces make placeholders."""
    escapes = {"[": "\\[", "]": "\\]", "{": "{{", "}": "}}"}
    return {"text": " ".join(filter(None, sentences)).translate(str.maketrans(escapes))}
