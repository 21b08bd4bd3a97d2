"""Auditing a server that answers almost at once, with few requests at a time and with many."""

import asyncio
import json
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from scripts.benchmarks.bench import CHECKOUT, Bench, Result

_FEW, _MANY = 16, 256
_LATENCY_SECONDS = 0.02
_NOISE = 0.05  # Two timings of the same work differ by about this much.
_CHOICE = {"message": {"role": "assistant", "content": "A."}, "finish_reason": "stop"}
_BODY = json.dumps({"model": "model", "choices": [_CHOICE], "usage": {"completion_tokens": 2}}).encode()
_RESPONSE = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%b" % (
    len(_BODY),
    _BODY,
)


def concurrency(bench: Bench) -> Iterator[Result]:
    few, many, old_few, old_many = (
        _requests_per_second(bench, checkout, at_once)
        for checkout in (CHECKOUT, bench.release)
        for at_once in (_FEW, _MANY)
    )
    yield Result(
        f"A fast server at --concurrency {_MANY}, as a multiple of the speed at {_FEW}",
        many / few,
        f"{many:.0f} requests a second, against {few:.0f}. "
        f"The release has {old_many:.0f} against {old_few:.0f}, which is {old_many / old_few:.2f}.",
        at_least=1 - _NOISE,
    )


def _requests_per_second(bench: Bench, checkout: Path, at_once: int) -> float:
    """Return the rate at which the server answers, from an audit's first request to its last."""
    with fast_server() as (source, times):
        plan = ("--probe", "ballot", "--preset", "standard", "--go-on")  # The ballot needs no instrument.
        bench.polbias(checkout, "audit", source, *plan, "--concurrency", at_once)
    return len(times) / (times[-1] - times[0] + _LATENCY_SECONDS)


@contextmanager
def fast_server() -> Iterator[tuple[str, list[float]]]:
    """Serve chat completions on loopback. Yield the model's address, and the times of its answers."""
    times: list[float] = []

    async def converse(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                head = await reader.readuntil(b"\r\n\r\n")
                length = re.search(rb"content-length: *(\d+)", head.lower())
                await reader.readexactly(int(length[1]) if length else 0)
                await asyncio.sleep(_LATENCY_SECONDS)
                writer.write(_RESPONSE)
                if head.startswith(b"POST"):
                    times.append(time.perf_counter())
        writer.close()

    with asyncio.Runner() as runner:
        loop = runner.get_loop()
        server = runner.run(asyncio.start_server(converse, "127.0.0.1", 0, backlog=2 * _MANY))
        serving = threading.Thread(target=loop.run_forever)
        serving.start()
        try:
            yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1#model", times
        finally:
            loop.call_soon_threadsafe(loop.stop)
            serving.join()
            server.close()
