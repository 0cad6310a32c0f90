"""The embedded engine's child process: Perfetto's WebAssembly build, hosted by wasmtime.

On stdin and stdout it speaks the same bytes as `trace_processor_shell --stdiod`. It is given no
system calls, so SQL cannot reach the file system.

usage: python -m tracepin.engine.host 32|64 MEMORY_MIB COMPILE_CACHE
"""

import ctypes
import os
import struct
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import wasmtime

from tracepin.engine import embedded, framing
from tracepin.engine.compiled import load_module

_PAGE = 1 << 16
_REQUEST_BUFFER = 4 << 20
# The build's own stack is 64 KiB and unguarded: a long UNION would overrun it.
_STACK = 4 << 20
_ENOSYS = 52
# Under PYTHONUNBUFFERED `sys.stdout` is raw, and a signal can cut one of its writes short.
_replies = os.fdopen(sys.stdout.fileno(), "wb", closefd=False)


class _Instance:
    def __init__(self, *, wide: bool, memory_cap: int, cache: Path) -> None:
        self._word = "<Q" if wide else "<I"
        self._mask = (1 << (64 if wide else 32)) - 1
        self._memory_cap = memory_cap if wide else min(memory_cap, (1 << 32) - _PAGE)

        config = wasmtime.Config()
        if sys.platform == "darwin":
            config.macos_use_mach_ports = False  # they do not survive a fork
        engine = wasmtime.Engine(config)
        module = load_module(engine, embedded.wasm_file(wide=wide), cache)
        self._store = store = wasmtime.Store(engine)
        imports = [self._import(each.name or "", each.type) for each in module.imports]
        instance: Any = wasmtime.Instance(store, module, imports)
        self._exports = instance.exports(store)
        self._memory: wasmtime.Memory = self._exports["memory"]

        self._call("emscripten_stack_init")
        self._call("__wasm_call_ctors")
        stack = self._call("emscripten_builtin_memalign", 16, _STACK)
        self._call("_emscripten_stack_restore", stack + _STACK)

        pointer = wasmtime.ValType.i64() if wide else wasmtime.ValType.i32()
        reply_type = wasmtime.FuncType([pointer, wasmtime.ValType.i32()], [])
        reply = wasmtime.Func(store, reply_type, self._reply)
        slot = self._exports["__indirect_function_table"].grow(store, 1, reply)
        self._request_buffer = self._call("trace_processor_rpc_init", slot, _REQUEST_BUFFER)

    def answer(self, message: bytes) -> None:
        self._send(framing.header(framing.MESSAGE, len(message)))
        for start in range(0, len(message), _REQUEST_BUFFER):
            self._send(message[start : start + _REQUEST_BUFFER])
        _replies.flush()

    def _send(self, data: bytes) -> None:
        self._poke(self._request_buffer, data)
        self._call("trace_processor_on_rpc_request", len(data))

    def _call(self, name: str, *arguments: int) -> Any:
        return self._exports[name](self._store, *arguments)

    def _address(self, pointer: int) -> int:
        # Pointers come back signed.
        return ctypes.addressof(self._memory.data_ptr(self._store).contents) + (
            pointer & self._mask
        )

    def _peek(self, pointer: int, size: int) -> bytes:
        return ctypes.string_at(self._address(pointer), size)

    def _poke(self, pointer: int, data: bytes) -> None:
        ctypes.memmove(self._address(pointer), data, len(data))

    def _import(self, name: str, signature: Any) -> wasmtime.Func:
        bodies: dict[str, Callable[..., Any]] = {
            "emscripten_resize_heap": self._resize_heap,
            "emscripten_get_heap_max": lambda: self._memory_cap,
            "emscripten_get_now": lambda: time.monotonic() * 1000,
            "emscripten_date_now": lambda: time.time() * 1000,
            "clock_time_get": self._clock_time_get,
            "environ_sizes_get": self._environ_sizes_get,
            "fd_write": self._log,
            "_abort_js": lambda: _leave(1),
            "__assert_fail": lambda *_: _leave(1),
        }
        refusal = -_ENOSYS if signature.results else None
        return wasmtime.Func(self._store, signature, bodies.get(name, lambda *_: refusal))

    def _reply(self, pointer: int, size: int) -> None:
        _replies.write(self._peek(pointer, size))

    def _resize_heap(self, wanted: int) -> int:
        wanted &= self._mask
        if wanted > self._memory_cap:
            _leave(framing.OUT_OF_MEMORY)
        # Untouched pages cost nothing, and each call from the engine to here is slow.
        pages = -(-min(wanted + (32 << 20), self._memory_cap) // _PAGE)
        self._memory.grow(self._store, pages - self._memory.size(self._store))
        return 1

    def _clock_time_get(self, _clock: int, _precision: int, out: int) -> int:
        self._poke(out, struct.pack("<Q", time.time_ns()))
        return 0

    def _environ_sizes_get(self, count: int, size: int) -> int:
        for out in (count, size):
            self._poke(out, struct.pack(self._word, 0))
        return 0

    def _log(self, _fd: int, vectors: int, count: int, out: int) -> int:
        pair = struct.Struct(self._word + self._word[1])
        pieces = pair.iter_unpack(self._peek(vectors, count * pair.size))
        text = b"".join(self._peek(pointer, size) for pointer, size in pieces)
        sys.stderr.buffer.write(text)
        sys.stderr.buffer.flush()
        self._poke(out, struct.pack(self._word, len(text)))
        return 0


def _leave(status: int) -> NoReturn:
    os._exit(status)


def _answer_in_a_fork(instance: _Instance, message: bytes) -> None:
    """Whatever the SQL redefines goes away with the fork."""
    if sys.platform == "win32":
        raise OSError("there is no fork here")
    fork = os.fork()
    if fork == 0:
        try:
            instance.answer(message)
            _leave(0)
        finally:
            _leave(1)
    if status := os.waitstatus_to_exitcode(os.waitpid(fork, 0)[1]):
        _leave(status if status > 0 else 1)


def main(bits: str, memory_mib: str, cache: str) -> NoReturn:
    instance = _Instance(wide=bits == "64", memory_cap=int(memory_mib) << 20, cache=Path(cache))
    while True:
        try:
            tag, message = framing.read_frame(sys.stdin.buffer)
        except EOFError:
            _leave(0)
        if tag == framing.THROWAWAY:
            _answer_in_a_fork(instance, message)
        else:
            instance.answer(message)


if __name__ == "__main__":
    main(*sys.argv[1:])
