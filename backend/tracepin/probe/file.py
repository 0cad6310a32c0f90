"""One source file under a probe: its statements, and whether and how each can be wrapped."""

from collections.abc import Collection

from tracepin.codebases.scope import Scope, SourceFile
from tracepin.domain.probe import SkipCode, Wrapping, bare, enclosing, open_ended, probes_on
from tracepin.domain.source import LineRange
from tracepin.linking.sites.probes import label_of
from tracepin.probe.kotlin import KotlinRules, Resolved
from tracepin.probe.modules import is_for_android
from tracepin.probe.patch import Patch
from tracepin.syntax.statements import Statement, Statements


class ProbedFile:
    """`parsed` is its text without probes. The sections of earlier ones stay."""

    def __init__(
        self, scope: Scope, source: SourceFile, parsed: Statements, suspending: Collection[str]
    ) -> None:
        self.source = source
        self.patch = Patch(source, scope.raw(source.file_path))
        self.statements = parsed.all
        self.broken_lines = parsed.broken_lines
        self.wrapped: list[Statement] = []
        self._scope = scope
        self._kotlin = KotlinRules(parsed, suspending) if source.language == "kotlin" else None
        self._refusal: SkipCode | None = None
        if not self.patch.is_by_lines:
            self._refusal = "encoding"
        elif parsed.hides_android:
            self._refusal = "name_hidden"
        elif not is_for_android(scope, source.file_path, parsed):
            self._refusal = "not_android"
        elif not self._keep_earlier_sections():
            self._refusal = "edited_probe"

    def statements_on(self, lines: LineRange) -> list[Statement]:
        """Those that run when these lines do. Of a class, they are its initializers."""
        begun = [each for each in self.statements if lines.covers(each.start.line)]
        own = [each for each in begun if each.function.end_line >= lines.end]
        return own or [each for each in begun if each.function.is_initializer]

    def statement_at(self, line: int) -> Statement | None:
        """The first that begins on that line, or else the innermost around it."""
        around = [each for each in self.statements if lines_of(each).covers(line)]
        begun = [each for each in around if each.start.line == line]
        return begun[0] if begun else around[-1] if around else None

    def label(self, statement: Statement) -> str:
        return label_of(self.source, lines_of(statement))

    def has_section(self, statement: Statement) -> bool:
        """A label names lines, so one section serves for all that is nested on them."""
        return any(
            (each.start.line, each.end.line) == (statement.start.line, statement.end.line)
            and (each.holds(statement) or statement.holds(each))
            for each in self.wrapped
        )

    def refusal(self, statement: Statement, resolved: Resolved) -> SkipCode | None:
        """Why a section around it would not compile, behave the same, or be fit to show."""
        if found := self._refusal or statement.obstacle:
            return found
        if self._kotlin and self._kotlin.may_suspend(statement, resolved):
            return "may_suspend"
        if (
            self._kotlin
            and self._may_compose(statement)
            and not self._kotlin.falls_through(statement)
        ):
            return "composable"
        if any(map(self._is_withheld, self.patch.lines_for(statement))):
            return "redacted"
        return None

    def wrap(self, statement: Statement, label: str | None = None) -> None:
        self.patch.wrap(statement, self._wrapping(statement, label or self.label(statement)))
        self.wrapped.append(statement)

    def _wrapping(self, statement: Statement, label: str) -> Wrapping:
        if self._may_compose(statement):
            return bare(label)
        if statement.scope_end:
            return open_ended(label, self.source.language, *statement.start)
        return enclosing(label)

    def _may_compose(self, statement: Statement) -> bool:
        return bool(self._kotlin and self._kotlin.may_compose(statement))

    def _keep_earlier_sections(self) -> bool:
        """Whether writing them again gives just the file that there is."""
        for number, line in enumerate(self.source.lines, 1):
            for column, label in probes_on(line):
                if found := [each for each in self.statements if each.start == (number, column)]:
                    self.wrap(found[0], label)
        return not self.patch.diff()

    def _is_withheld(self, number: int) -> bool:
        line = self.source.lines[number - 1]
        return number in self.source.redacted_lines or self._scope.without_root(line) != line


def lines_of(statement: Statement) -> LineRange:
    return LineRange(start=statement.start.line, end=statement.end.line)
