"""What all the benchmarks share: aligned buffers, C helpers, a timer that takes turns, and Markdown tables."""

import ctypes
import functools
import math
import os
import platform
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

import client

# Where `make bench-peers` put the native peers: the Python that runs us is made from that environment.
PEERS_PREFIX = Path(sys.base_prefix)

# A contender: makes that many calls, and returns the seconds that they took together.
Runner = Callable[[int], float]

ROUNDS = 4
# An input of this size takes long enough that Python's part of a call does not show. ndpool then runs from its package.
LEAST_BYTES_FROM_PYTHON = 8_000_000
SHORTEST_BURST = 50e-6


def aligned(shape: Sequence[int], dtype: npt.DTypeLike) -> np.ndarray:
    """Zeros that start on a cache line, with spare bytes behind for the peers that read past the end."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 192, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + size].view(dtype).reshape(shape)


@functools.cache
def compiled(source: str, *flags: str) -> ctypes.CDLL:
    """A C file of benches/, built for this processor when it has changed, with the peers on its search paths."""
    path = client.ROOT / "benches" / source
    built = client.ROOT / "target/benches" / path.with_suffix(".so").name
    if not built.exists() or built.stat().st_mtime < max(p.stat().st_mtime for p in [path, *path.parent.glob("*.h")]):
        built.parent.mkdir(parents=True, exist_ok=True)
        options = ["-O3", "-march=native", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC"]
        peers = [f"-isystem{PEERS_PREFIX}/include", f"-L{PEERS_PREFIX}/lib", f"-Wl,-rpath,{PEERS_PREFIX}/lib"]
        subprocess.run([os.environ.get("CC", "cc"), *options, *peers, path, "-o", built, *flags], check=True)
    return ctypes.CDLL(str(built))


def c_runner(function: Any, *arguments: Any) -> Runner:
    """Times a ctypes function in a C loop. It takes up to 18 arguments as `client.word` reads them, and two floats."""
    integers = [client.word(a) for a in arguments if not isinstance(a, float)]
    scalars = [*(a for a in arguments if isinstance(a, float)), 0.0, 0.0][:2]
    words, address = (ctypes.c_int64 * 18)(*integers), ctypes.cast(function, ctypes.c_void_p).value
    time_calls = compiled("timer.c").time_calls

    def run(repeats: int, _kept_alive: object = arguments) -> float:
        return client.invoke(time_calls, ctypes.c_double, address, words, len(integers), *scalars, repeats)

    return run


def ndpool_runner(name: str, *arguments: Any) -> Runner:
    """Calls an export once, to see that it succeeds, and returns its runner."""
    client.call(name, *arguments)
    return c_runner(getattr(client.library, name), *arguments)


def python_runner(function: Callable[[], object]) -> Runner:
    """Times a peer that has no C interface."""

    def run(repeats: int) -> float:
        start = time.perf_counter()
        for _ in range(repeats):
            function()
        return time.perf_counter() - start

    return run


def wait_for_idle_workers() -> None:
    """Sleeps until the last contender's threads have stopped spinning."""
    for _ in range(100):
        before = time.process_time()
        time.sleep(0.005)
        if time.process_time() - before < 0.0005:
            return


def best_times(runners: Mapping[str, Runner], seconds: float, threaded: bool = False) -> dict[str, float]:
    """The best time of one call of each contender. They take turns, and share about `seconds` equally."""
    best, spent = dict.fromkeys(runners, math.inf), dict.fromkeys(runners, 0.0)
    turn = seconds / len(runners) / ROUNDS
    for done in range(ROUNDS):
        for name, run in runners.items():
            # One whose single call outlasts its share stops after two rounds, unless it is among the fastest.
            if done >= 2 and spent[name] > ROUNDS * turn and best[name] > 10 * min(best.values()):
                continue
            if threaded:
                wait_for_idle_workers()
            until = spent[name] + turn
            while spent[name] < until:
                repeats = max(1, math.ceil(SHORTEST_BURST / best[name]))
                taken = max(run(repeats), 1e-9)
                best[name] = min(best[name], taken / repeats)
                spent[name] += taken
    return best


def duration(seconds: float) -> str:
    """Three digits and a unit: `12.3 µs`."""
    scale, unit = next(((s, u) for s, u in ((1e9, "ns"), (1e6, "µs"), (1e3, "ms")) if seconds * s < 999.5), (1, "s"))
    return f"{seconds * scale:.3g} {unit}"


def machine() -> str:
    """The processor, and the instruction set that ndpool chose on it."""
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    name = next((line.split(":")[1].strip() for line in lines if line.startswith("model name")), platform.machine())
    return f"{name}, {client.text('ndpool_isa')}"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]], name_width: int = 24) -> None:
    """Prints a Markdown table, each row as soon as `rows` yields it. The first column is wide, for names."""
    widths = [max(len(name), 9 if column else name_width) for column, name in enumerate(header)]

    def print_row(cells: Sequence[object]) -> None:
        texts = [f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells]
        padded = [texts[0].ljust(widths[0]), *(t.rjust(w) for t, w in zip(texts[1:], widths[1:], strict=True))]
        print(f"| {' | '.join(padded)} |", flush=True)

    print(f"\n### {title}\n")
    print_row(header)
    print_row(["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    for row in rows:
        print_row(row)
