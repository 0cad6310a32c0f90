"""Keeps the engine's compiled form on disk, since compiling takes seconds."""

import contextlib
import os
import platform
import zlib
from pathlib import Path

import wasmtime

from tracepin.engine.embedded import repaired


def load_module(engine: wasmtime.Engine, wasm: Path, cache: Path) -> wasmtime.Module:
    # wasmtime itself refuses code from another of its versions, or for another CPU.
    key = f"{wasm.parent.name}-{wasm.stem}-repaired-{platform.machine()}"
    for file in cache.glob(f"{key}.*.cwasm"):
        with contextlib.suppress(OSError, wasmtime.WasmtimeError):
            # It does not notice damage, though, and this is machine code.
            if file.name == f"{key}.{_checksum(file):08x}.cwasm":
                return wasmtime.Module.deserialize_file(engine, str(file))
        with contextlib.suppress(OSError):
            file.unlink()

    module = wasmtime.Module(engine, repaired(wasm))
    code = module.serialize()
    draft = cache / f"{key}.{os.getpid()}.draft"
    try:
        cache.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft.write_bytes(code)
        draft.replace(cache / f"{key}.{zlib.crc32(code):08x}.cwasm")
    except OSError:  # a full or read-only disk costs only time
        with contextlib.suppress(OSError):
            draft.unlink()
    return module


def _checksum(file: Path) -> int:
    checksum = 0
    with file.open("rb") as stream:
        while block := stream.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum
