"""Runs one function over many arguments on Dask. The only code that knows of Dask."""

import importlib.util
import logging
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

from tracepin.domain.errors import BadInput, Failed
from tracepin.extras import require

Argument = TypeVar("Argument")
Result = TypeVar("Result")

_CONNECT_S = 15


@contextmanager
def local_cluster(workers: int) -> Iterator[Any]:
    """Whoever a scheduler lets in can run code on its workers, and loopback lets in every account.

    So each end must show a certificate that is made for this cluster and known only to it.
    """
    require("batch")
    import dask.config
    from distributed import LocalCluster

    # Where that library has no build, the workers are threads, which need no socket.
    is_tls = importlib.util.find_spec("cryptography") is not None
    # Its status pages are served even with no dashboard, and have no access control.
    no_pages = {f"distributed.{part}.http.routes": () for part in ("scheduler", "worker")}
    with (
        dask.config.set(no_pages),
        # A worker imports from its scratch folder, which by default is under a shared one.
        tempfile.TemporaryDirectory() as scratch,
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            processes=is_tls,
            security=is_tls or None,
            protocol="tls" if is_tls else "inproc",
            host="127.0.0.1" if is_tls else None,
            local_directory=scratch,
            dashboard_address=None,
            worker_dashboard_address=None if is_tls else "127.0.0.1:0",
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            # The memory is the engine's, which is another process and has a limit of its own.
            memory_limit=0,
            silence_logs=logging.CRITICAL,
        ) as cluster,
    ):
        yield cluster


def on_cluster(
    address: Any, work: Callable[[Argument], Result], arguments: Mapping[str, Argument]
) -> Iterator[tuple[str, Result | Failed]]:
    """Yields each key with its result as it comes. The work of a worker that dies is done again.

    `address` is a scheduler's, or a local cluster itself.
    """
    require("batch")
    from distributed import Client, as_completed

    try:
        client = Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise BadInput(
            f"No Dask scheduler answers at {address}. Correct --scheduler, or leave it out.",
            code="SCHEDULER_UNREACHABLE",
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=4 * _CONNECT_S)
        except TimeoutError as error:
            raise Failed(
                f"The scheduler at {address} has no workers. Start one: dask worker {address}"
            ) from error
        keys = dict(
            zip(client.map(work, list(arguments.values()), pure=False), arguments, strict=True)
        )
        for future in as_completed(keys, loop=client.loop):
            try:
                result = future.result()
            except Exception as error:  # whatever a worker on another machine met
                cause = f"{type(error).__name__}: {str(error)[:200]}"
                result = Failed(
                    f"Its worker failed ({cause}). Check that each worker has this version of "
                    "Tracepin and enough memory, and run this again to resume.",
                    code="WORKER_FAILED",
                )
            yield keys[future], result
            # Otherwise a dying worker's finished results would be computed again.
            future.release()
