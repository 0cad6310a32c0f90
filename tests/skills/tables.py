"""Reads a skill's rows, from a result or by running the skill alone."""

from tracepin.app.settings import load_settings
from tracepin.app.traces import surveyed


def rows(result, skill, table=None):
    assert not result.checks
    fitting = (e for e in result.evidence if e.skill == skill and table in (None, e.table))
    return next((evidence.records() for evidence in fitting), [])


def run_skill(scene, skill, folder, process=None):
    trace = scene.write(folder / "scene.pftrace")
    with surveyed(load_settings(), trace, process=process) as recording:
        return recording.run(skill)[0].records()


def claims(result):
    """All of them, which must be verified."""
    assert not result.checks
    assert [claim.trace_reason for claim in result.claims] == [None] * len(result.claims)
    return result.claims
