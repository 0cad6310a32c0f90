from contextlib import ExitStack

import pytest

from tracepin.app.traces import program_of
from tracepin.domain.errors import BadInput
from tracepin.domain.limits import Limits
from tracepin.engine.client import Engine
from tracepin.inputs.trace_file import open_trace


@pytest.fixture
def opened(tmp_path):
    """Opens bytes, text or a path. The file's name never hints at its format."""

    def open_(content, **limits):
        if isinstance(content, str | bytes):
            path = tmp_path / f"file{len(list(tmp_path.iterdir()))}"
            path.write_bytes(content.encode() if isinstance(content, str) else content)
            content = path
        return open_trace(content, Limits(**limits))

    return open_


@pytest.fixture
def unwrapped(opened):
    """The bytes that the engine would get, and the losses."""

    def read(content, **limits):
        trace = opened(content, **limits)
        return b"".join(trace.chunks()), trace.losses

    return read


@pytest.fixture
def refused(unwrapped):
    def refusal(content, **limits):
        with pytest.raises(BadInput) as caught:
            unwrapped(content, **limits)
        return caught.value

    return refusal


class Loaded:
    def __init__(self, engine):
        engine.load()
        self.format, self.losses = engine.trace.format, engine.trace.losses
        self._engine = engine

    def rows(self, sql):
        return [tuple(row) for row in self._engine.query(sql).rows]

    def one(self, sql):
        [(value,)] = self.rows(sql)
        return value

    def stacks(self):
        """For each sample: its thread's name and tid, and its frames, innermost first."""
        frames = """
            SELECT c.id, c.parent_id, coalesce(f.name, ''), s.source_file, s.line_number
            FROM stack_profile_callsite c JOIN stack_profile_frame f ON f.id = c.frame_id
            LEFT JOIN stack_profile_symbol s USING (symbol_set_id)"""
        callsites = {row[0]: row[1:] for row in self.rows(frames)}
        samples = "SELECT name, tid, callsite_id FROM perf_sample JOIN thread USING (utid)"
        for name, tid, callsite in self.rows(f"{samples} ORDER BY perf_sample.id"):
            stack = []
            while callsite is not None:
                callsite, *frame = callsites[callsite]
                stack.append(tuple(frame))
            yield name, tid, stack


@pytest.fixture
def loaded(opened, app):
    """Loads a file in the real engine."""
    program = program_of(app.settings)
    with ExitStack() as engines:
        yield lambda content: Loaded(
            engines.enter_context(Engine(opened(content), program, Limits(max_query_rows=100_000)))
        )
