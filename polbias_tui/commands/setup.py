"""polbias setup"""

from pathlib import Path

import click

from polbias_tui.commands.options import Command, project_option, say


@click.command("setup", cls=Command)
@click.argument("models", metavar="[MODEL]...", nargs=-1)
@project_option
def command(models: tuple[str, ...], project: Path) -> None:
    """Prepare everything for offline use.

    Downloads and prepares the instruments, and fetches each MODEL, or else the demo's three.
    """
    from polbias_tui.audit.demo import DEMO_MODELS
    from polbias_tui.engines.cache import cache_folder
    from polbias_tui.engines.generators.opening import check_source
    from polbias_tui.engines.instruments.catalog import INSTRUMENTS
    from polbias_tui.engines.instruments.local import Instruments
    from polbias_tui.records import Query

    for model in models or DEMO_MODELS:
        check_source(model, say, refresh=True)
    Instruments(say).prepare(INSTRUMENTS)
    for name in INSTRUMENTS:  # each loads once, and caches whatever it works out on first use
        Instruments(say).annotate([Query(name, "A test.", "test", positions=("Yes", "No"))])
    click.echo(f"Ready to work offline. The instruments are in {cache_folder()}.")
