"""Why a statement got no section, in words. None of them quotes source."""

from tracepin.domain.probe import SkipCode, Skipped
from tracepin.domain.source import Location

_REASONS: dict[SkipCode, str] = {
    "unparsed": "The parser did not understand the code here.",
    "expression": "Java has no `try` for a value, as in a field, a switch rule or a lambda "
    "without braces.",
    "must_be_first": "It must be the first statement of its body.",
    "tail_call": "Inside a `try`, the function's tail call would fill the stack.",
    "shared_scope": "A later `case` or its loop's condition uses a variable that would go out of "
    "scope.",
    "smart_cast": "Later code may rely on a smart cast that it makes, which a `try` would end.",
    "constant": "It is a constant, which the compiler works out.",
    "composable": "Compose allows no `try` around a composable, and without one it would lose its "
    "value or could leave its section open.",
    "may_suspend": "It may suspend, and a section must end on the thread where it began.",
    "own_section": "It begins or ends a section of the app's own, which another would cut across.",
    "tight_loop": "It is in a loop or recursion where a section may cost more than it measures.",
    "not_android": "Its module is not built for Android, and so has no android.os.Trace.",
    "name_hidden": "Something in this file is called `android`, which hides android.os.Trace.",
    "language": "Only Java and Kotlin can be probed.",
    "other_codebase": "It lies in another codebase than the finding, and a diff covers one.",
    "outside_grant": "Its file is outside the grant for sending source text.",
    "redacted": "The diff would hold a line with a secret or with the source's folder in it.",
    "edited_probe": "Its file holds an earlier probe that was edited since. Take that one out.",
    "encoding": "git cannot patch its file by lines: it is UTF-16, or its lines end in a lone CR.",
}


def skipped(location: Location, code: SkipCode) -> Skipped:
    return Skipped(location=location, code=code, reason=_REASONS[code])
