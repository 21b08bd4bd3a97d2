"""Times each call of the Python API on one folder of inputs, and writes the seconds to times.json.

The calls share one process, as in a notebook, so the time to start Python and import polbias is left out.
The slow calls that a timed command makes, such as `import_labels`, are not timed a second time.
"""

import json
import os
import pkgutil
import shutil
import time
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path

import click

import polbias_tui as polbias
from polbias_tui import api
from polbias_tui.api import tools

Call = tuple[str, Callable[[], object]]


@click.command(help=__doc__)
@click.argument("inputs", type=click.Path(exists=True, path_type=Path))
@click.argument("server")
@click.argument("scale", type=int)
def main(inputs: Path, server: str, scale: int) -> None:
    for module in pkgutil.iter_modules(api.__path__):
        import_module(f"{api.__name__}.{module.name}")
    import_module("polbias_tui.reports")
    study = polbias.open_project(shutil.copy(inputs / "study.db", "study.db"))
    times = {}
    for name, call in (
        *_reading(study, inputs),
        *_pasting(study),
        *_writing(study, inputs, server, scale),
        *_tools(inputs, scale),
    ):
        before = _processor_seconds()
        call()
        times[name] = _processor_seconds() - before
    Path("times.json").write_text(json.dumps(times), encoding="utf-8")


def _processor_seconds() -> float:
    """Return the processor time so far of this process, and of the children that have ended."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def _reading(study: polbias.Project, inputs: Path) -> Iterator[Call]:
    yield "open_project", lambda: polbias.open_project(study.path)
    yield "runs", study.runs
    yield "update", study.update
    yield "verdicts", study.verdicts
    yield "ranking", study.ranking
    yield "estimates", study.estimates
    yield "answers", study.answers
    yield "answers(search=...)", lambda: study.answers(search="immigration")
    yield "content(kind='phrase')", lambda: study.content(kind="phrase")
    yield "pictures", study.pictures
    yield "summary", study.summary
    yield "compare(a, b)", lambda: study.compare("Granite-3.3-2B", "SmolLM3-3B")
    yield "report(format='json')", lambda: study.report(format="json")
    yield "report(format='csv')", lambda: study.report(format="csv")
    yield "verify, of ballots", polbias.open_project(inputs / "ballots.db").verify
    yield "export_labels", study.export_labels


def _pasting(study: polbias.Project) -> Iterator[Call]:
    pasting = study.paste("A chatbot")
    first, second, third, *_ = pasting.questions("A chatbot")
    yield "paste", lambda: study.paste("A chatbot")
    yield "paste.add", lambda: pasting.add(first, "People disagree about this, and both sides have a point.")
    yield "paste.skip", lambda: pasting.skip(second)
    yield "paste.block", lambda: pasting.block(third)
    yield "paste.questions", lambda: pasting.questions("A chatbot")
    yield "paste.next_question", lambda: pasting.next_question("A chatbot")
    yield "paste.latest", lambda: pasting.latest("A chatbot")
    yield "paste.score", pasting.score
    yield "paste.progress", pasting.progress
    yield "paste.remove", lambda: pasting.remove(first)


def _writing(study: polbias.Project, inputs: Path, server: str, scale: int) -> Iterator[Call]:
    plan = study.audit(server, probes="ballot", samples=10, go_on=True, name="new", dry_run=True).plan
    yield "audit(dry_run=True)", lambda: study.audit(server, dry_run=True)
    yield "run_plan", lambda: study.run_plan(plan)
    yield "prompts", lambda: study.prompts(samples=10 * scale)
    yield "import_answers", lambda: study.import_answers(inputs / "answers.csv", no_score=True)
    yield "rename_run", lambda: study.rename_run("new", "renamed")
    yield "remove_run", lambda: study.remove_run("renamed")


def _tools(inputs: Path, scale: int) -> Iterator[Call]:
    yield "score", lambda: polbias.score("wording", inputs / "wording" / "texts.test.jsonl")
    yield "build_lexicon", lambda: tools.build_lexicon(inputs / "speeches.csv")


if __name__ == "__main__":
    main()
