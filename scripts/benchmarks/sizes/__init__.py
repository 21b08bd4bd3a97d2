"""Every command, call of the Python API and view, on an input of the usual size and on ten times that."""

import json
import multiprocessing
import os
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from polbias_tui.engines.machine import cores
from scripts.benchmarks.bench import CHECKOUT, Bench, Result
from scripts.benchmarks.server import fast_server
from scripts.benchmarks.sizes.commands import COMMANDS, WITHOUT_INPUT
from scripts.benchmarks.sizes.inputs import write_inputs

_USUAL, _LARGE = 1, 10
_SECONDS_FOR_A_VIEW = 0.25
_NOISE = 0.2  # The processor time of the same work differs by up to this much.
_MEASURABLE_SECONDS = 0.05  # The ratio of shorter times is mostly chance.

Times = dict[str, float]  # These are seconds of processor time, by the task's name.


def growth(bench: Bench) -> Iterator[Result]:
    """Time all tasks at both sizes. Processor time is measured, so several can run at once."""
    folders = {scale: bench.new_folder() for scale in (_LARGE, _USUAL)}
    spawning = multiprocessing.get_context("spawn")
    with fast_server() as (server, _), ProcessPoolExecutor(cores(), spawning, _use_one_thread) as pool:
        list(pool.map(write_inputs, folders.values(), folders))
        commands, calls, views = {}, {}, {}
        for scale, folder in folders.items():
            commands[scale] = pool.submit(_time_commands, bench, folder, server, scale)
            calls[scale] = pool.submit(_time_calls, bench, folder, server, scale)
            views[scale] = pool.submit(_time_views, bench, folder)
        yield _result("command", commands[_USUAL].result(), commands[_LARGE].result())
        yield _result("call of the Python API", calls[_USUAL].result(), calls[_LARGE].result())
        usual_views = views[_USUAL].result()
        yield _result("view", usual_views, views[_LARGE].result())
        slowest = max(usual_views, key=usual_views.__getitem__)
        yield Result(
            f"The time to open the slowest view, {slowest}, as a share of a quarter of a second",
            usual_views[slowest] / _SECONDS_FOR_A_VIEW,
            f"{usual_views[slowest]:.2f} s of processor time, with five runs",
            at_most=1,
        )


def _use_one_thread() -> None:
    """Keep threads that spin while they wait from adding to the processor time."""
    os.environ.update(POLBIAS_THREADS="1", OMP_NUM_THREADS="1")


def _time_commands(bench: Bench, inputs: Path, server: str, scale: int) -> Times:
    lines = WITHOUT_INPUT | COMMANDS if scale == _USUAL else COMMANDS
    times = {}
    for name, line in lines.items():
        arguments = [word.format(inputs=inputs, server=server, samples=10 * scale) for word in line.split()]
        times[name] = bench.polbias(CHECKOUT, *arguments).cpu_seconds
    return times


def _time_calls(bench: Bench, inputs: Path, server: str, scale: int) -> Times:
    return _times_from(bench, "calls", inputs, server, scale)


def _time_views(bench: Bench, inputs: Path) -> Times:
    return _times_from(bench, "views", inputs / "study.db")


def _times_from(bench: Bench, module: str, *arguments: object) -> Times:
    """Run one of this package's timing programs in a new process, and return what it measured."""
    usage = bench.run([sys.executable, "-m", f"{__name__}.{module}", *arguments])
    times: Times = json.loads((usage.folder / "times.json").read_bytes())
    return times


def _result(task: str, usual: Times, large: Times) -> Result:
    """Return the steepest growth among the tasks, with a table of all of them."""
    measurable = [name for name in usual if large.get(name, 0.0) >= _MEASURABLE_SECONDS]
    ratios = {name: large[name] / usual[name] for name in measurable}
    lines = [f"{'Seconds of processor time':30}{'usual':>10}{'ten times':>10}{'ratio':>10}"]
    for name in usual:
        cells = (f"{column[name]:10.2f}" for column in (usual, large, ratios) if name in column)
        lines.append(f"{name:30}{''.join(cells)}")
    steepest = max(ratios, key=ratios.__getitem__)
    return Result(
        f"The steepest growth of any {task} on ten times the input, which is that of {steepest}",
        ratios[steepest],
        "\n  ".join(lines),
        at_most=_LARGE * (1 + _NOISE),
    )
