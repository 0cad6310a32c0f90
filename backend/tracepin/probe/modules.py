"""Whether a file is compiled against Android, and so can call android.os.Trace."""

import re
from contextlib import suppress
from pathlib import PurePosixPath

from tracepin.codebases.scope import Scope
from tracepin.domain.errors import BadInput
from tracepin.syntax.statements import Statements

# A source set of Kotlin Multiplatform, such as `commonMain` or `iosMain`.
_OTHER_PLATFORM = re.compile(r"(?:^|/)src/(?!android)[a-z]\w*Main/")
_BUILD_FILES = ("build.gradle.kts", "build.gradle")
# Plugins by id, or by the aliases that version catalogs and convention plugins usually give them.
_JVM_PLUGIN = re.compile(r"""java-library|["']java["']|\bkotlin\W{1,3}jvm\b|\bjvm\.library\b""")
_ANDROID_PLUGIN = re.compile(r"\bandroid\s*\{|android\W(?:application|library|feature|dynamic)")


def is_for_android(scope: Scope, file_path: str, file: Statements) -> bool:
    """True unless its source set or its module's build file says otherwise."""
    if any(name.startswith("android.") for name in file.imports):
        return True
    if _OTHER_PLATFORM.search(file_path):
        return False
    for folder in PurePosixPath(file_path).parents:
        for name in _BUILD_FILES:
            with suppress(BadInput):
                build = scope.load(str(folder / name)).text
                return bool(_ANDROID_PLUGIN.search(build) or not _JVM_PLUGIN.search(build))
    return True
