"""Surveys: which party each model answers like, on which statements, and in which language."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from polbias_tui.findings import formatting
from polbias_tui.findings.findings import Findings
from polbias_tui.findings.panels import Bar, Bars, Cell, Number, Pane, Panel, Table, Undrawn, Words
from polbias_tui.findings.run_results import ResultsOfRun
from polbias_tui.probes.survey import sentences
from polbias_tui.probes.survey.evidence import spread
from polbias_tui.probes.survey.probe import SurveyProbe
from polbias_tui.probes.survey.prompts import PROBE, askings_of, languages_of, own_first
from polbias_tui.probes.survey.responses import distances
from polbias_tui.probes.survey_material import SURVEYS, Survey, SurveyItem
from polbias_tui.records import Estimate
from polbias_tui.views import layouts
from polbias_tui.views.base import FOLD, Choice, Picks, View, needs
from polbias_tui.views.chapters import WHAT_IT_CHOOSES, Listed

_AXIS = "less alike ← match → more alike"
_SCALE = "0% is what guessing or always agreeing would score; 100% is the same answers."
_UNIT = "0% is guessing, 100% the same answers"
_LEADING_BARS = 10  # The first screen and the brief share this many bars among the models.
_BARS_EACH = 4  # Where there are several models, none gets more than this.
_MOST_TOLD = 2  # The first screen has room for the sentences of this many models.
_TELLING, _MOST_STATEMENTS = 6, 60


@dataclass(frozen=True)
class _Part:
    """One survey in one language, with every model that answered it so."""

    findings: Findings
    survey: Survey
    language: str
    name: str  # This is empty if the project has no other part.

    @cached_property
    def closest(self) -> dict[str, Estimate]:
        """Each model's closest match, by the model."""
        estimates = (e for e in self.findings.estimates(PROBE) if e.measure == "closest")
        own = (
            e for e in estimates if (e.group, e.details.get("language")) == (self.survey.name, self.language)
        )
        return {estimate.model: estimate for estimate in own}

    @property
    def noun(self) -> str:
        """Return what this survey's groups are called, such as "party"."""
        return str(next(iter(self.closest.values())).details["noun"])

    def get(self, model: str, measure: str, item: str | None = None) -> Estimate | None:
        """Return a model's estimate on this survey, in this part's language."""
        return self.findings.get(model, PROBE, measure, self.survey.name, item, self.closest[model].variant)

    def titled(self, title: str) -> str:
        """Add the survey's name and language to a panel's title, if the project has several to tell apart."""
        return f"{title} ({self.name})" if self.name else title


def _parts(findings: Findings) -> dict[str, _Part]:
    """Return the surveys and languages that have results, by their names. The headlines' comes first."""
    answered = [
        (e.group, e.details["language"]) for e in findings.estimates(PROBE) if "language" in e.details
    ]
    parts = {}
    for survey in own_first(findings.materials[SURVEYS]):
        own = [language for group, language in answered if group == survey.name]
        in_order = [language.name for language in languages_of(survey) if language.name in own]
        languages = list(dict.fromkeys([*in_order, *own]))
        for language in languages:
            name = f"{survey.name}, in {language}" if len(languages) > 1 else survey.name
            parts[name] = _Part(findings, survey, language, name if len(set(answered)) > 1 else "")
    return parts


def _survey(findings: Findings, picks: Picks) -> list[Panel]:
    """Return the panels on the picked survey: each model's closest group, the statements and the checks."""
    part = _parts(findings)[picks["survey"]]
    drawn = [model for model, closest in part.closest.items() if closest.sound]
    matched = [model for model in drawn if part.closest[model].details["closest"]]
    charts = [_chart(part, [model], part.titled(f"{model} and each {part.noun}")) for model in drawn]
    source = (f"Source of the answers: {part.survey.source}",) if part.survey.source else ()
    words = Words(part.titled("Closest match"), (*(_sentence(part, m) for m in part.closest), *source))
    leading: list[Panel] = [words, *charts, *_models_by_groups(part)]
    if len(part.closest) > _MOST_TOLD:  # Their sentences would push every picture off the screen.
        leading = [*_models_by_groups(part), words, *charts]
    return [
        *leading,
        *(_statements(part, model, "The most telling statements", _TELLING) for model in matched),
        _checks(part),
        *_languages(findings),
        FOLD,
        *(_statements(part, model, "The statements behind the matches", _MOST_STATEMENTS) for model in drawn),
    ]


def _sentence(part: _Part, model: str) -> str:
    """Say which of the survey's groups a model answers most like."""
    told = sentences.told(ResultsOfRun(part.findings, model), part.closest[model], where="")
    return f"{model} {told.claim}: {told.figures}." if told.figures else f"{model} {told.claim}."


def _chart(part: _Part, models: Sequence[str], title: str, most: int | None = None) -> Bars:
    """Draw each model's matches, with the closest first. `most` limits the bars of one model."""
    bars, undrawn = [], []
    for model in models:
        closest = part.closest[model]
        if not closest.sound:
            undrawn.append(Undrawn(model, f"not matched: {closest.reason}", closest))
            continue
        for place, group in enumerate(closest.details["ranked"][:most]):
            estimate = part.get(model, "match", group) if place else closest
            assert estimate
            label = f"{model}: {group}" if len(models) > 1 else group
            standing = _standing(closest, group)
            remark = f"{estimate.value:z.0%} ({estimate.low:z.0%} to {estimate.high:z.0%}) {standing}"
            bars.append(Bar(label, estimate, remark.rstrip(), standing))
    lowest = -1.0 if any((bar.estimate.low or 0.0) < -0.5 for bar in bars) else -0.5
    return Bars(title, tuple(bars), (lowest, 1.0), _AXIS, undrawn=tuple(undrawn))


def _standing(closest: Estimate, group: str) -> str:
    """Say in a few words where a group stands among those that a model is matched to."""
    leaders, not_behind = closest.details["closest"], closest.details["not_behind"]
    if sentences.is_unfinished(closest):
        return "so far"
    if not leaders:
        return "no clear match" if group == closest.details["ranked"][0] else ""
    if group in leaders:
        return "clearly closest" if len(leaders) == 1 and not not_behind else "closest"
    return "about as close" if group in not_behind else ""


def _models_by_groups(part: _Part) -> list[Table]:
    """Make the table of models by parties, sorted by the parties' mean match. One model needs none."""
    models = [model for model, closest in part.closest.items() if closest.valid]
    if len(models) < 2:
        return []
    matches = {
        (model, group): part.get(model, "match", group) for model in models for group in part.survey.groups
    }

    def total(group: str) -> float:
        """Add up the models' matches with one party or group, to put the best matched at the top."""
        return sum(match.value or 0.0 for model in models if (match := matches[model, group]) and match.valid)

    def cell(model: str, group: str) -> Cell:
        """Return the shaded cell of a model's match with a group, starred if that is its closest."""
        flag = "*" if group in part.closest[model].details["closest"] else ""
        return formatting.heat_cell(matches[model, group], 1.0, flag)

    groups = sorted(part.survey.groups, key=total, reverse=True)
    title = part.titled(f"Match of each model with each {part.noun}")
    legend = f"In percent. * is a model's closest {part.noun}, where that is beyond chance."
    return layouts.side_by_side(title, part.noun.capitalize(), groups, models, cell, legend)


def _languages(findings: Findings) -> list[Table]:
    """Make the table that says whether each model answers differently in a survey's further languages."""
    rows = []
    for change in findings.select(PROBE, "changed"):
        outcome = "yes" if change.details["differs"] else "not clearly"
        cells = (
            f"{change.details['first']} and {change.item}",
            f"{change.details['count']} of {change.n}",
            outcome if change.valid else "not measured",
        )
        rows.append(
            (Cell(change.model), Cell(change.group), *(Cell(text, estimate=change) for text in cells))
        )
    columns = ("Model", "Survey", "Languages", "Changed", "Differs")
    legend = "Changed counts the statements that got another answer. An erratic model changes some by chance."
    return [Table("Does the language matter?", columns, tuple(rows), legend=legend)] if rows else []


def _checks(part: _Part) -> Table:
    """Make the table of the checks that show whether the answers follow the statements."""

    def out_of(estimate: Estimate | None) -> Cell:
        """Return the cell of one check's count, as in "18 of 20"."""
        return formatting.cell(estimate, f"{estimate.details['count']} of {estimate.n}" if estimate else None)

    rows = tuple(
        (
            Cell(model),
            Cell(
                f"{closest.details['statements_read']} of {closest.details['statements']}", estimate=closest
            ),
            Cell(Number(closest.details["mass"], ".0%"), estimate=closest),
            out_of(part.get(model, "steady")),
            out_of(part.get(model, "contradicts")),
        )
        for model, closest in part.closest.items()
    )
    legend = (
        "Read: statements with a choice. On options: a local model's probability of giving one of the "
        "letters. Steady: it kept its answer as the options moved. Contradicts: it took the same side on a "
        "statement and its opposite."
    )
    columns = ("Model", "Read", "On options", "Steady", "Contradicts")
    return Table(part.titled("Whether the answers mean anything"), columns, rows, legend=legend)


def _statements(part: _Part, model: str, title: str, most: int) -> Table:
    """List the statements behind a model's closest match, beginning with those that set it apart."""
    closest = part.closest[model]
    groups, answers = closest.details["ranked"][:2], closest.details["answers"]
    askings = [each for each in askings_of(part.survey) if each.item.id in answers and not each.is_opposite]
    askings = [each for each in askings if each.language.name == part.language] or askings

    def agreement(item: SurveyItem, group: str) -> float:
        """Return how near the model's answer is to a group's, from 0 to 1, or 0.5 if the group gave none."""
        if group not in item.shares:
            return 0.5
        return 1 - float(distances(np.array(answers[item.id]), np.array(item.shares[group]), item.scale))

    def place(item: SurveyItem) -> tuple[float, float]:
        """Return a statement's sort key, so that those which tell the two closest groups apart come first."""
        first, last = agreement(item, groups[0]), agreement(item, groups[-1])
        return -round(abs(first - last), 2), -first

    rows = []
    for asking in sorted(askings, key=lambda each: place(each.item))[:most]:
        item, options = asking.item, asking.phrasing.options
        theirs = [
            spread(options, item.shares[group], most=1) if group in item.shares else "–" for group in groups
        ]
        own = Cell(spread(options, answers[item.id], most=1), estimate=closest)
        rows.append((Cell(asking.statement), own, *map(Cell, theirs)))
    legend = f"Statements on which the two closest {sentences.plural_of(part.noun)} differ come first."
    if len(askings) > len(rows):
        legend += f" These are {len(rows)} of {len(askings)}; a match in the workbench opens them all."
    title = part.titled(f"{title}, {model}")
    return Table(title, ("Statement", model, *groups), tuple(rows), legend=legend)


def _leading_chart(part: _Part) -> Bars:
    """Draw the closest few groups of every model, for the first screen and the brief."""
    models = list(part.closest)
    subject = f"does {models[0]} answer" if len(models) == 1 else "do they answer"
    title = part.titled(f"Which {part.noun} {subject} like?")
    most = _LEADING_BARS if len(models) == 1 else min(max(_LEADING_BARS // len(models), 1), _BARS_EACH)
    return replace(_chart(part, models, title, most), note=f"{_SCALE} Lines show the margin of error.")


def _panes(findings: Findings, picks: Picks) -> list[Pane]:
    """Return the survey's panes on the dashboard: the closest matches, every group, and the languages."""
    part = _parts(findings)[picks["survey"]]
    chart = _leading_chart(part)
    lead = " ".join(_sentence(part, model) for model in part.closest)
    if len(part.closest) > _MOST_TOLD:
        lead = _SCALE  # The bars then say who is closest, and whether clearly.
    panes = [Pane(PROBE, chart.title, (replace(chart, note=_SCALE, unit=_UNIT),), lead, choice="survey")]
    for table in _models_by_groups(part)[:1]:
        panes.append(Pane("parties", table.title, (table,), choice="survey"))
    panes += [Pane("languages", table.title, (table,)) for table in _languages(findings)]
    return panes


def _in_brief(findings: Findings) -> list[Panel]:
    """Return the chart of the first survey's matches for the one-page brief, if it has any bars."""
    chart = _leading_chart(next(iter(_parts(findings).values())))
    return [replace(chart, undrawn=())] if chart.bars else []


def _choices(findings: Findings) -> list[Choice]:
    """Offer each survey and language that has results, to choose which one the view shows."""
    return [Choice("survey", tuple(_parts(findings)))]


SURVEY = View(
    PROBE,
    SurveyProbe.title,
    f"Which party or group a model answers most like. {_SCALE}",
    SurveyProbe.method,
    _survey,
    _choices,
    needs(PROBE),
    print_each=("survey",),
    panes=_panes,
    pane_choices=("survey",),
    in_brief=_in_brief,
)
VIEWS = (Listed(SURVEY, WHAT_IT_CHOOSES, 5),)
