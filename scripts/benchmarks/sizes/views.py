"""Times the first drawing of each view of a project, and writes the seconds to times.json.

The views are opened in the workbench's order. The workbench prepares the slow ones while it is idle, which
is left out here, so these are the longest waits.
"""

import json
import time
from pathlib import Path

import click

from polbias_tui.api.live import LiveProject
from polbias_tui.app.drawing import Drawer, Wanted
from polbias_tui.app.workbench import collect_garbage_seldom
from polbias_tui.render.terminal.palette import DARK
from polbias_tui.views import VIEWS

_WIDTH, _HEIGHT = 160, 44


@click.command(help=__doc__)
@click.argument("project", type=click.Path(exists=True, path_type=Path))
def main(project: Path) -> None:
    collect_garbage_seldom()
    findings, drawer = LiveProject(project).findings(), Drawer()
    times = {}
    for view in VIEWS:
        before = time.process_time()
        drawing = drawer.draw(findings, Wanted(view, {}, _WIDTH, _HEIGHT, DARK, is_auditing=False))
        if view in drawing.filled:
            times[view.title] = time.process_time() - before
    Path("times.json").write_text(json.dumps(times), encoding="utf-8")


if __name__ == "__main__":
    main()
