"""What the parser's child process runs for a probe."""

from tracepin.syntax.readers.java import Java
from tracepin.syntax.readers.kotlin import Kotlin
from tracepin.syntax.statements import Statements
from tracepin.syntax.statements.java import JavaStatements
from tracepin.syntax.statements.kotlin import KotlinStatements


def read_statements(text: bytes, language: str) -> Statements:
    text += b"\n"  # The Kotlin grammar hangs on some texts that lack a final newline.
    if language == "kotlin":
        return KotlinStatements(text, Kotlin(language).parse(text)).read()
    return JavaStatements(text, Java(language).parse(text)).read()
