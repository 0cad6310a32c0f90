"""What arrives on standard input is kept as an upload is, since later commands read it again."""

from functools import partial
from pathlib import Path
from typing import IO

from tracepin.app.context import App
from tracepin.domain.limits import MIB
from tracepin.inputs.stream import Reading

_NAME = "stdin"


def keep_paste(app: App, stream: IO[bytes]) -> Path:
    chunks = iter(partial(stream.read, MIB), b"")
    with app.uploads.arrivals() as folder:
        with (folder / _NAME).open("wb") as file:
            file.writelines(Reading(_NAME, app.settings.max_trace_mib).limited(chunks))
        return app.uploads.path(app.uploads.add(folder / _NAME, _NAME).id)
