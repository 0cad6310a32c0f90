"""One trace, loaded in an engine. The same client serves the embedded and the native build."""

import contextlib
import os
import re
import threading
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Self

from tracepin.domain.errors import BadInput, Cancelled, Failed, TracepinError
from tracepin.domain.limits import MIB, Limits
from tracepin.engine import framing, protocol
from tracepin.engine.child import Child
from tracepin.engine.program import Program
from tracepin.engine.protocol import Rows
from tracepin.inputs.trace_file import TraceFile

# Scripts by name, in order, that must have run before a query. Each runs once.
Setup = Mapping[str, str]


class QueryError(BadInput):
    code = "SQL_ERROR"


class QueryTimeout(Failed):
    code = "QUERY_TIMEOUT"


class Engine:
    """Loads on first use, and again after the child was killed. Queries take turns."""

    def __init__(
        self,
        trace: TraceFile,
        program: Program,
        limits: Limits,
        on_progress: Callable[[float], None] = lambda fraction: None,
    ) -> None:
        self.trace = trace
        self.program = program
        self.version = ""  # known once loaded
        self._limits = limits
        self._on_progress = on_progress
        self._turn = threading.RLock()
        self._child: Child | None = None
        self._load_error: TracepinError | None = None
        self._done: dict[str, str] = {}
        # Many queries share a script, and should not each wait for it in vain.
        self._too_slow: dict[str, QueryTimeout] = {}
        self._spare: Engine | None = None
        self._is_closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def pid(self) -> int | None:
        return self._child.pid if self._child else None

    def load_in_background(self) -> None:
        def load() -> None:
            with contextlib.suppress(TracepinError, OSError):  # the first query meets it again
                self.load()

        threading.Thread(target=load, daemon=True).start()

    def load(self) -> None:
        with self._turn:
            self._loaded()

    def query(self, sql: str, setup: Setup | None = None) -> Rows:
        """For our own SQL and the user's skills. It can change what later queries see."""
        with self._turn:
            return self._ask(self._prepared(setup or {}), sql, framing.MESSAGE)

    def query_throwaway(self, sql: str, setup: Setup | None = None) -> Rows:
        """For anyone else's SQL: it runs in an embedded engine that is then discarded."""
        with self._turn:
            can_fork = hasattr(os, "fork")
            if can_fork and not self.program.native:
                return self._ask(self._prepared(setup or {}), sql, framing.THROWAWAY)
            self._refuse_if_closed()
            if not (can_fork and self._spare):
                self._spare = Engine(self.trace, replace(self.program, native=None), self._limits)
            if can_fork:
                return self._spare.query_throwaway(sql, setup)
            with self._spare:
                return self._spare.query(sql, setup)

    def close(self) -> None:
        """Safe from any thread. A load or a query under way raises Cancelled."""
        self._is_closed = True
        if self._child:
            self._child.kill(Cancelled("The run was cancelled."))
        if self._spare:
            self._spare.close()

    def _refuse_if_closed(self) -> None:
        if self._is_closed:
            self.close()
            raise Cancelled("The run was cancelled.")

    def _loaded(self) -> Child:
        self._refuse_if_closed()
        if self._load_error:
            raise self._load_error
        if self._child and self._child.is_alive:
            return self._child
        if self._child:
            self._child.kill()
        self._done = {}
        try:
            self._child = self.program.start(self._limits, self.trace.expected_unpacked_bytes)
            self._refuse_if_closed()
            self._feed(self._child)
        except TracepinError as error:
            self._load_error = error
            raise
        return self._child

    def _feed(self, child: Child) -> None:
        def call(method: str, **arguments: Any) -> Any:
            child.send(protocol.request(method, **arguments))
            answer = protocol.reply(child.receive())
            if error := answer.append_result.error or answer.finalize_data_result.error:
                raise BadInput(
                    f"{self.trace.name} looks like {self.trace.format}, but the engine cannot read "
                    f"it: {protocol.text(error).strip()[:300]}. Copy or record it again.",
                    code="TRACE_UNREADABLE",
                )
            return answer

        seconds = self._limits.load_timeout_s
        overdue = Failed(
            f"Loading {self.trace.name} took over {seconds:g} s. Raise TRACEPIN_LOAD_TIMEOUT_S.",
            code="LOAD_TIMEOUT",
        )
        with child.within(seconds, overdue):
            # The raw ftrace table, which no skill reads, would take a third of the time and memory.
            options = {"ingest_ftrace_in_raw_table": False}
            call("RESET_TRACE_PROCESSOR", reset_trace_processor_args=options)
            described = protocol.text(call("GET_STATUS").status.human_readable_version)
            self.version = found[0] if (found := re.search(r"v\d+\.\d+", described)) else described
            for chunk in self.trace.chunks():
                if chunk:
                    call("APPEND_TRACE_DATA", append_trace_data=chunk)
                self._on_progress(self.trace.fraction_read)
            call("FINALIZE_TRACE_DATA")

    def _prepared(self, setup: Setup) -> Child:
        for script in self._too_slow.keys() & setup.values():
            raise self._too_slow[script]
        child = self._loaded()
        if any(self._done.get(name, script) != script for name, script in setup.items()):
            self._done = {}  # others may have been built on the one that changed
        for name, script in setup.items():
            if name not in self._done:
                try:
                    self._ask(child, script, framing.MESSAGE)
                except QueryTimeout as error:
                    self._too_slow[script] = error
                    raise
                self._done[name] = script
        return child

    def _ask(self, child: Child, sql: str, tag: int) -> Rows:
        if "\0" in sql:
            raise QueryError("The SQL holds a NUL character. Remove it.")
        limits = self._limits
        overdue = QueryTimeout(
            f"The query took over {limits.query_timeout_s:g} s and was stopped. "
            "Narrow it, or raise TRACEPIN_QUERY_TIMEOUT_S."
        )
        result, error, received_bytes, is_last = Rows(), b"", 0, False
        question = {"sql_query": sql.encode(errors="replace")}
        with child.within(limits.query_timeout_s, overdue):
            child.send(protocol.request("QUERY_STREAMING", query_args=question), tag)
            while not is_last:
                message = child.receive()
                received_bytes += len(message)
                if received_bytes > limits.max_query_mib * MIB:
                    child.kill()  # nothing else stops a result that is on its way
                    result.truncated = True
                    break
                answer = protocol.reply(message).query_result
                # An error can follow good rows.
                error = error or answer.error
                result.columns += map(protocol.text, answer.column_names)
                is_last = not answer.batch or answer.batch[-1].is_last_batch
                for batch in answer.batch:
                    if len(result.rows) <= limits.max_query_rows:
                        result.rows += protocol.rows_of(batch, len(result.columns))
        if error:
            # The engine says where, then what. The last place is the innermost.
            *where, what = protocol.text(error).strip().splitlines()
            raise QueryError("\n".join([f"The SQL failed: {what[:400]}", *where[-2:]]))
        result.truncated |= len(result.rows) > limits.max_query_rows
        del result.rows[limits.max_query_rows :]
        return result
