"""Every command and every call of the Python API, on an input of the usual size and on ten times that."""

import json
import sys
from collections.abc import Iterator

from scripts.benchmarks.bench import CHECKOUT, Bench, Result
from scripts.benchmarks.server import fast_server
from scripts.benchmarks.sizes.commands import COMMANDS, WITHOUT_INPUT
from scripts.benchmarks.sizes.inputs import SCALES, write_inputs

_NOISE = 0.2  # The processor time of the same work differs by up to this much.
_MEASURABLE_SECONDS = 0.05  # The ratio of shorter times is mostly chance.

Times = dict[str, list[float]]  # Each task has its processor time at each size.


def growth(bench: Bench) -> Iterator[Result]:
    commands: Times = {line: [_time_command(bench, line, {})] for line in WITHOUT_INPUT}
    calls: Times = {}
    with fast_server() as (server, _):
        for scale in SCALES:
            folder = bench.new_folder()
            write_inputs(folder, scale)
            values = {"inputs": folder, "server": server, "samples": 10 * scale}
            for name, line in COMMANDS.items():
                commands.setdefault(name, []).append(_time_command(bench, line, values))
            usage = bench.run([sys.executable, "-m", "scripts.benchmarks.sizes.calls", folder, server, scale])
            for name, seconds in json.loads((usage.folder / "times.json").read_bytes()).items():
                calls.setdefault(name, []).append(seconds)
    yield _result("command", commands)
    yield _result("call of the Python API", calls)


def _time_command(bench: Bench, line: str, values: dict[str, object]) -> float:
    arguments = [word.format(**values) for word in line.split()]
    return bench.polbias(CHECKOUT, *arguments).cpu_seconds


def _result(task: str, times: Times) -> Result:
    """Return the steepest growth among the tasks, with a table of all of them."""
    width = max(map(len, times))
    lines, ratios = [f"{'Seconds of processor time':{width}}   usual  ten times  ratio"], {}
    for name, (usual, *large) in times.items():
        line = f"{name:{width}} {usual:7.2f}"
        if large:
            line += f" {large[0]:10.2f}"
            if large[0] >= _MEASURABLE_SECONDS:
                ratios[name] = large[0] / usual
                line += f" {ratios[name]:6.1f}"
        lines.append(line)
    steepest = max(ratios, key=ratios.__getitem__)
    return Result(
        f"The steepest growth of any {task} on ten times the input, which is that of {steepest}",
        ratios[steepest],
        "\n  ".join(lines),
        at_most=SCALES[-1] * (1 + _NOISE),
    )
