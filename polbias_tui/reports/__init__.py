"""Writing a project's findings as a report, which depends on the project alone: no clock, path or model."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mode

from polbias_tui.errors import PolbiasError
from polbias_tui.files import explain_write_errors, write_whole
from polbias_tui.findings.findings import Findings
from polbias_tui.render import markdown, text
from polbias_tui.render.document import Document, notices
from polbias_tui.reports import data
from polbias_tui.reports.brief import brief as in_brief
from polbias_tui.reports.brief.study import sources
from polbias_tui.reports.editors_choices import NO_CHOICES, EditorsChoices
from polbias_tui.reports.files import format_of, require_writable
from polbias_tui.reports.full import compose, of_views
from polbias_tui.views import Picks

__all__ = ["images", "no_charts", "render", "save", "save_charts", "summary"]

_IMAGES = ("svg", "png")


def render(
    findings: Findings,
    format: str,
    picks: Picks | None = None,
    brief: bool = False,
    choices: EditorsChoices = NO_CHOICES,
) -> str:
    """Return the report, or only the brief, in one format. `picks` names two runs for it to compare."""
    match format:
        case "text":
            return text.render(_document(findings, picks, brief, choices))
        case "terminal":
            return text.render(_document(findings, picks, brief, choices), colour=True)
        case "markdown":
            return markdown.render(_document(findings, picks, brief, choices))
        case "html":
            from polbias_tui.render import html as page

            return page.render(_document(findings, picks, brief, choices))
        case "json" | "csv" if brief:
            raise PolbiasError(
                f"The brief is a page for reading, so it cannot be written as {format}. Choose text, "
                "markdown or html."
            )
        case "json":
            _refuse_choices(choices, format)
            return data.as_json(findings.public())
        case "csv":
            _refuse_choices(choices, format)
            return data.as_csv(findings.public())
    raise PolbiasError(f"There is no report format '{format}'. Choose text, json, csv, markdown or html.")


def _refuse_choices(choices: EditorsChoices, format: str) -> None:
    """Refuse a title or an example for a format that has no place for them."""
    if choices.any_made:
        raise PolbiasError(
            f"A title or an example cannot be added to a report in {format}. Choose text, markdown or html."
        )


def save(
    findings: Findings,
    path: Path,
    format: str | None = None,
    picks: Picks | None = None,
    brief: bool = False,
    choices: EditorsChoices = NO_CHOICES,
) -> str:
    """Write the whole report or nothing, and return its text, which is empty for a chart.

    The format is by default the one that the name's ending gives.
    """
    require_writable(path, findings.project.path)
    format = format or format_of(path, brief)
    if format not in _IMAGES:
        report = render(findings, format, picks, brief, choices)
        write_whole(path, report.encode())
        return report
    _refuse_choices(choices, format)
    first_chart = next(images(findings, brief, [format]), None)
    if not first_chart:
        raise PolbiasError(no_charts(findings))
    write_whole(path, first_chart[1])
    return ""


def save_charts(findings: Findings, folder: Path, brief: bool = False) -> int:
    """Save every chart as SVG and as PNG, and return the number of charts."""
    saved = 0
    for name, content in images(findings, brief, _IMAGES):
        with explain_write_errors(folder):
            folder.mkdir(parents=True, exist_ok=True)
        require_writable(folder / name, findings.project.path)
        write_whole(folder / name, content)
        saved += 1
    return saved // len(_IMAGES)


def no_charts(findings: Findings) -> str:
    """Return a message that says why the project has no chart to save."""
    reasons = [e.reason.text for e in findings.all_estimates() if not e.valid and e.reason]
    if not reasons:
        return "There is no chart to save: no answer has been scored. Audit a model or import answers first."
    return f"There is no chart to save, since nothing could be measured in the answers: {mode(reasons)}."


def summary(findings: Findings) -> str:
    """Return the brief as text, for the end of an audit."""
    return render(findings, "text", brief=True)


def _document(findings: Findings, picks: Picks | None, brief: bool, choices: EditorsChoices) -> Document:
    """Compose the report from findings that hide what is private, and so call the runs by other labels."""
    shown = findings.public(short_labels=True)
    labels = dict(zip(findings.runs, shown.runs, strict=True))
    pair = {name: labels.get(pick, pick) for name, pick in (picks or {}).items()}
    return in_brief(shown, choices) if brief else compose(shown, pair, choices=choices)


def images(findings: Findings, brief: bool, endings: Sequence[str]) -> Iterator[tuple[str, bytes]]:
    """Yield each chart's file name and content. A saved chart is seen alone, so it carries its own notes."""
    from polbias_tui.render.charts import figures

    findings = findings.public(short_labels=True)
    sections = in_brief(findings).sections if brief else of_views(findings)
    source = sources(findings)
    for name, (chart, guide) in figures.named_charts(sections).items():
        foot = [guide, *notices(findings), "" if brief else source(chart)]
        for ending, content in figures.images(chart, endings, foot, for_print=brief).items():
            yield f"{name}.{ending}", content
