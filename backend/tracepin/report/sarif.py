"""SARIF 2.1.0, so that code scanning shows each finding on its line."""

import hashlib
import json
from typing import Any
from urllib.parse import quote

from tracepin import __version__
from tracepin.domain.analysis import Analysis
from tracepin.domain.comparison import Comparison
from tracepin.domain.source import Location
from tracepin.report.comparison import change_of
from tracepin.report.findings import Finding, findings_of
from tracepin.report.notes import caveats, warnings

Json = dict[str, Any]


def render(analysis: Analysis) -> str:
    comparison = analysis.comparison
    verdict = comparison and comparison.verdict
    results = [_result(finding, analysis) for finding in findings_of(analysis)]
    results += _of_other_tests(comparison) if comparison else []
    if verdict == "regression" and not results:
        results = [{"ruleId": verdict, "level": "error", "message": _message(analysis.summary)}]
    rules = [
        {"id": rule, "shortDescription": {"text": f"Performance: {rule.replace('_', ' ')}"}}
        for rule in dict.fromkeys(result["ruleId"] for result in results)
    ]
    notes = [
        {"level": "warning", "message": _message(f"{heading}: {note}")}
        for heading, note in warnings(analysis) + caveats(analysis)
    ]
    run = {
        "tool": {"driver": {"name": "Tracepin", "version": __version__, "rules": rules}},
        "invocations": [
            {
                "executionSuccessful": analysis.status == "completed",
                "toolExecutionNotifications": notes,
            }
        ],
        "results": results,
        "properties": {"analysisId": analysis.id, "summary": analysis.summary, "verdict": verdict},
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2)


def _result(finding: Finding, analysis: Analysis) -> Json:
    claim, chief, comparison = finding.claim, finding.chief, analysis.comparison
    status = finding.status and f"({finding.status}) {finding.reason or ''}"
    if comparison:
        level = "error" if comparison.verdict == "regression" else "note"
    else:
        level = "warning" if claim.trace_status == "verified" else "note"
    name = claim.anchors[0].label if claim.anchors else claim.text
    result: Json = {
        "ruleId": claim.kind,
        "level": level,
        "message": _message(claim.text, finding.change, status, claim.suggestion),
        "partialFingerprints": _fingerprint(claim.kind, name),
        "properties": {"claimId": claim.id, "cost": claim.cost, "status": finding.status},
    }
    if chief:
        result["locations"] = [_location(chief)]
        result["relatedLocations"] = [
            {"id": number, "message": _message(role), **_location(place)}
            for number, (role, place) in enumerate(finding.places)
            if place is not chief
        ]
    return result


def _of_other_tests(comparison: Comparison) -> list[Json]:
    """Their claims are in analyses of their own, but a pull request should show their lines too."""
    return [
        {
            "ruleId": difference.activity or difference.kind,
            "level": "error",
            "message": _message(
                f"`{difference.name}` in `{test.name}`:",
                change_of(difference, comparison.since),
                f"({difference.mechanism_status})",
            ),
            "partialFingerprints": _fingerprint(test.name or "", difference.name),
            "locations": [_location(difference.place)],
        }
        for test in comparison.tests[1:]
        for difference in test.differences
        if difference.place
    ]


def _location(place: Location) -> Json:
    return {
        "physicalLocation": {
            "artifactLocation": {"uri": quote(place.file_path), "uriBaseId": "%SRCROOT%"},
            "region": {"startLine": place.line_range.start, "endLine": place.line_range.end},
        }
    }


def _message(*sentences: str | None) -> Json:
    """In a message, square brackets make links and braces make placeholders."""
    escapes = {"[": "\\[", "]": "\\]", "{": "{{", "}": "}}"}
    return {"text": " ".join(filter(None, sentences)).translate(str.maketrans(escapes))}


def _fingerprint(*parts: str) -> Json:
    """Without times or lines, so that a finding stays the same alert from run to run."""
    return {"tracepin/v1": hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]}
