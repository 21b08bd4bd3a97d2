"""Keys in a burst, tiny windows and dropped connections cost no answer."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest
from textual.events import Key
from textual.worker import WorkerFailed

from polbias_tui.records import Model, Run
from polbias_tui.store.project import Project
from tests.app.driver import PATIENCE_SECONDS, workbench

SECRET = "words of the removed run"
# The real app and runner, with the tests' instruments. It takes its terminal as a login shell does.
APP = """
import fcntl, sys, termios
from pathlib import Path
import polbias_tui.audit.runner as runner
from polbias_tui.app.workbench import Workbench
from polbias_tui.audit.request import AuditRequest
from polbias_tui.records import Plan
from tests.app.conftest import KeywordInstruments
fcntl.ioctl(0, termios.TIOCSCTTY, 0)
runner.Instruments = KeywordInstruments
Workbench(Path(sys.argv[1]), [AuditRequest(sys.argv[2], Plan(probes=("stance",)))]).run()
"""


@pytest.fixture
def path(tmp_path):
    with Project(tmp_path / "story.db", create=True) as project:
        project.add_run(Run("first", Model("a.gguf", "a", "a"), system=SECRET))
        project.add_run(Run("second", Model("b.gguf", "b", "b")))
    return project.path


def labels(path):
    with Project(path) as project:
        return [run.label for run in project.runs()]


async def burst(user, *keys):
    for key in keys:
        user.app.post_message(Key(key, key if len(key) == 1 else None))
    await user.pilot.pause(0)
    await user.until(lambda: not user.app.typeahead.pending)


async def test_a_burst_of_keys_goes_to_the_dialogs_that_it_asks_for(path):
    async with workbench(path) as user:
        await burst(user, *"mnproxy", "enter", "down", *"nxy", "enter", "escape", "a", *"dq")
        assert user.app.focused.value == "dq"
    assert labels(path) == ["proxy", "xy"]


async def test_a_removal_can_be_undone_until_the_user_quits(path):
    async with workbench(path) as user:
        await burst(user, *"mxy")
        assert labels(path) == ["second"]
        await user.see("Removed: first")
    async with workbench(path) as user:  # the last session was cut off, not quit
        await burst(user, *"mu")
        assert labels(path) == ["first", "second"]
        await burst(user, *"xy", "escape")
        await user.press("q")
        await user.until(lambda: user.app.return_code == 0)
    assert [file.name for file in path.parent.iterdir() if SECRET.encode() in file.read_bytes()] == []


@pytest.mark.parametrize("size", [(20, 5), (6, 2)])
async def test_paging_in_a_tiny_window(path, size):
    async with workbench(path) as user:
        await user.open_view("compare")
        await user.pilot.resize_terminal(*size)
        for opening in "1vm/a":
            await burst(user, opening, "pagedown", "pageup", "tab", "pagedown", "escape")
        await burst(user, "1", "z", "backspace", "pagedown")
        assert user.app.is_running


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("ending", ["closed terminal", "SIGTERM"])
def test_an_audit_that_loses_its_terminal_leaves_every_answer_in_one_file(tmp_path, server, ending):
    path, (screen, terminal) = tmp_path / "story.db", os.openpty()
    os.set_blocking(screen, False)

    def wait(condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            assert time.monotonic() < deadline
            with contextlib.suppress(OSError):
                os.read(screen, 1 << 16)
            time.sleep(0.02)

    server.gate.clear()
    command = [sys.executable, "-c", APP, str(path), f"{server.url}#keen"]
    app = subprocess.Popen(command, stdin=terminal, stdout=terminal, stderr=terminal, start_new_session=True)
    os.close(terminal)
    try:
        wait(lambda: server.bodies)
        if ending == "SIGTERM":
            app.send_signal(signal.SIGTERM)
        else:
            with (tmp_path / "nothing").open("w") as nothing:
                os.dup2(nothing.fileno(), screen)  # closes the terminal
        time.sleep(1)
        server.gate.set()
        wait(lambda: app.poll() is not None)
    finally:
        app.kill()
        os.close(screen)
    with Project(shutil.copy(path, tmp_path / "copy.db")) as copy:
        [run] = copy.runs()
        assert not run.finished
        assert len(list(copy.answers())) == len(server.bodies)
        assert copy.activity() is None


async def test_a_crash_shows_where_it_happened_but_no_private_value(tmp_path, capsys):
    async def crash(system_prompt):
        raise RuntimeError("a fault in polbias")

    with pytest.raises(WorkerFailed):
        async with workbench(tmp_path / "empty.db") as user:
            await user.app.run_worker(crash(SECRET)).wait()
    printed = "".join(capsys.readouterr())
    assert "a fault in polbias" in printed and "test_slips.py" in printed
    assert SECRET not in printed
