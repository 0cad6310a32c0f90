"""`tracepin serve`, the panel and the HTTP API; and `tracepin key`, which opens them."""

import os
import socket
from contextlib import suppress
from pathlib import Path

import click

from tracepin.cli import options
from tracepin.cli.present import echo, say
from tracepin.cli.wiring import open_app
from tracepin.domain.errors import BadInput

_USUAL_PORT = 7345


@click.command()
@click.argument("trace", type=options.PATH, required=False)
@click.option(
    "--source", "sources", type=options.PATH, multiple=True, metavar="DIR", help="The app's source."
)
@options.mapping_option
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help=f"Default: {_USUAL_PORT}, or a free one if that is taken.",
)
@click.option("--host", default="127.0.0.1", help="Anything but loopback needs TRACEPIN_API_KEY.")
def serve(
    trace: Path | None, sources: tuple[Path, ...], mapping: Path | None, port: int | None, host: str
) -> None:
    """Serve the panel, beside the Perfetto UI, and the HTTP API."""
    import uvicorn

    from tracepin.codebases.selection import open_access
    from tracepin.server.api import create_api
    from tracepin.server.context import Launch
    from tracepin.server.keys import SignInCode

    app = open_app()
    open_access(app.codebases, run_id="", folders=sources)  # refuses a bad folder now
    trace_id = app.uploads.copy(trace).id if trace else None
    code = SignInCode()
    api = create_api(app, Launch(host, sources, mapping, trace_id, code))
    listener = _listen(host, port)
    # asyncio sets this only on sockets of its own. Without it, each reply waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # Browsers refuse the address that stands for every interface.
    shown_host = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host)
    shown_host = shown_host or (f"[{host}]" if ":" in host else host)
    # After the `#`, so that a browser puts it in no request's line.
    echo(f"http://{shown_host}:{listener.getsockname()[1]}/#code={code.text}")
    say("Open that address within five minutes: it signs one browser in. Ctrl-C stops the server.")
    config = uvicorn.Config(
        api, log_level="warning", proxy_headers=False, ws="none", timeout_graceful_shutdown=2
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


@click.command()
def key() -> None:
    """Print the server's key, for `Authorization: Bearer KEY`."""
    from tracepin.server.keys import key_of

    echo(key_of(open_app()))


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    if port is None:
        with suppress(OSError):
            return socket.create_server((host, _USUAL_PORT), family=family, backlog=512)
    try:
        return socket.create_server((host, port or 0), family=family, backlog=512)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "Unknown host"
        raise BadInput(
            f"Cannot listen on {host}, port {port or 0}: {cause}. Give another --port or --host.",
            code="CANNOT_LISTEN",
        ) from error
