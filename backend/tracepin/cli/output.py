"""Where a command's result goes: stdout, or an `--output` file that costs the user nothing."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from tracepin.cli.present import echo
from tracepin.domain.errors import BadInput, Failed


@dataclass(frozen=True)
class Output:
    path: Path | None = None

    @classmethod
    def checked(cls, path: Path | None, options: Mapping[str, Any]) -> Self:
        """Call it before the work, with the command's other options: their paths are its inputs."""
        if path is None or _is_stream(path):
            return cls(path)
        if not _is_writable(path):
            raise BadInput(
                f"Cannot write to {path}. Give --output a file in a folder that exists.",
                code="BAD_OUTPUT",
            )
        if path.exists():
            from tracepin.app.keepsakes import why_kept
            from tracepin.cli.wiring import open_app

            documents = options.get("knowledge_source_ids", ())
            if why := why_kept(open_app(), path, list(_paths_in(options)), documents):
                raise BadInput(
                    f"--output would write over {path}, which is {why}. Name another file.",
                    code="BAD_OUTPUT",
                )
        return cls(path)

    def write(self, text: str | bytes) -> None:
        """As it is, in UTF-8. A file is replaced whole, or not at all."""
        from tracepin.store.files import write_whole

        content = text if isinstance(text, bytes) else text.encode(errors="backslashreplace")
        if self.path is None:
            echo(content, nl=False)
            return
        try:
            if _is_stream(self.path):
                with self.path.open("ab") as stream:
                    stream.write(content)
            else:
                write_whole(self.path, content)
        except OSError as error:
            raise Failed(
                f"{self.path} could not be written, and is as it was: {error.strerror}.",
                code="SYSTEM_ERROR",
            ) from error


def _is_stream(path: Path) -> bool:
    """A pipe, a device or an open descriptor is written into: it cannot be replaced."""
    if str(path).startswith(("/dev/fd/", "/dev/stdout", "/dev/stderr")):
        return True
    return path.is_fifo() or path.is_char_device()


def _is_writable(path: Path) -> bool:
    folder = Path(os.path.realpath(path)).parent
    if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
        return False
    return folder.is_dir() and os.access(folder, os.W_OK)


def _paths_in(options: Mapping[str, Any]) -> Iterator[Path]:
    for value in options.values():
        values = value if isinstance(value, list | tuple) else [value]
        yield from (each for each in values if isinstance(each, Path))
