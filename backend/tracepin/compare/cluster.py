"""Runs one function over many arguments on Dask. The only code that knows of Dask."""

import logging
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
    """It listens on loopback only: whoever reaches a scheduler can run code on its workers."""
    require("batch")
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        # Its status pages are served even with no dashboard, by default on a well-known port.
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        # The memory is the engine's, which is another process and has a limit of its own.
        memory_limit=0,
        silence_logs=logging.CRITICAL,
    ) as cluster:
        yield cluster


def on_cluster(
    address: str, work: Callable[[Argument], Result], arguments: Mapping[str, Argument]
) -> Iterator[tuple[str, Result | Failed]]:
    """Yields each key with its result as it comes. The work of a worker that dies is done again."""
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
