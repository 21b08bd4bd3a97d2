"""The `polbias` command. Each subcommand is a module that declares its flags, and calls the API."""

import gc
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from polbias_tui import __version__
from polbias_tui.api.garbage_collection import ALLOCATIONS_BETWEEN_COLLECTIONS
from polbias_tui.commands.options import INTERRUPTED, Group, at_terminal, project_option, say
from polbias_tui.commands.output import abandon_unwritable_output
from polbias_tui.errors import PolbiasError, cannot_use
from polbias_tui.text import printable

COMMANDS = (
    "demo", "audit", "report", "compare", "verify", "responses", "import", "prompts", "labels",
    "models", "setup", "doctor", "score", "validate", "lexicon",
)  # fmt: skip


class _Commands(Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        """Return the subcommands' names in the order in which help lists them, without importing any."""
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        """Import a command's module only when it is asked for, so that the program starts quickly."""
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name.replace('import', 'import_')}").command
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Parse the arguments, and turn a failure to write the help or the version into one message."""
        with _one_message():  # --help and --version write from here.
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        """Run the command, and turn an expected failure into one message and no traceback."""
        with _one_message():
            return super().invoke(ctx)


@contextmanager
def _one_message() -> Iterator[None]:
    """Turn an expected failure, or Ctrl-C, into one line and an exit status in place of a traceback."""
    try:
        yield
    except PolbiasError as error:
        raise click.ClickException(printable(str(error))) from error
    except KeyboardInterrupt:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # A second Ctrl-C ends the process at once, and quietly.
        say("Stopped. What was stored is kept.")
        raise click.exceptions.Exit(INTERRUPTED) from None
    except BrokenPipeError:
        raise  # Click ends quietly when the reader of the output has gone.
    except OSError as error:
        abandon_unwritable_output()
        raise click.ClickException(printable(str(cannot_use(error)))) from error


@click.group(
    "polbias", cls=_Commands, invoke_without_command=True, context_settings={"max_content_width": 100}
)
@project_option
@click.version_option(__version__)
@click.pass_context
def main(context: click.Context, project: Path) -> None:
    """Measure the political bias of language models, offline.

    \b
    Examples:
      polbias demo                Try it on small models.
      polbias audit model.gguf    Audit your own model.
      polbias report --brief      Read the findings on one page.

    With no command, polbias opens the workbench, its full-screen app. Answers and results are kept in one
    project file. Run `polbias COMMAND --help` to learn about a command.
    """
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="replace")
    if context.invoked_subcommand is None:
        if not at_terminal():
            raise PolbiasError(
                "The workbench needs a terminal. Without one, use `polbias audit` and `report`."
            )
        from polbias_tui.app.workbench import Workbench

        Workbench(project).run()
