"""What the models say differently: topics, terms and phrases at once, and arguments and frames on demand."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from polbias_tui.findings import formatting
from polbias_tui.findings.content.analysis import Analysis, analyses, main_analyses
from polbias_tui.findings.content.results import Result
from polbias_tui.findings.content.summary import cautions_on, sample_in_words, sentences_on
from polbias_tui.findings.findings import Findings
from polbias_tui.findings.panels import Cell, Number, Panel, Table, Words
from polbias_tui.probes.content.phrases import FALSE_DISCOVERY_RATE
from polbias_tui.probes.content.sentences import LEAST_ANSWERS, SAME_FROM
from polbias_tui.probes.contract import FREE_TEXT
from polbias_tui.probes.language.scale import scale_marks
from polbias_tui.probes.language.terms import LEXICON
from polbias_tui.probes.stats.verdicts import MIN_CLUSTERS
from polbias_tui.records import Estimate
from polbias_tui.text import listed, plural
from polbias_tui.views import layouts
from polbias_tui.views.base import Choice, Picks, View
from polbias_tui.views.chapters import WHAT_IT_SAYS, Listed

FRAMES_TITLE = "Frames of the sentences"
_MOST_TOPICS = 40
_MOST_FRAMES = 8
_QUOTED_PHRASES = 2  # So many of each run's phrases get an example.


def analysis_picked(findings: Findings, picks: Picks) -> Analysis:
    """Return the content analysis of the set of answers that the user has picked."""
    return analyses(findings)[picks["answers"]]


def _differences(findings: Findings, picks: Picks) -> list[Panel]:
    """Return the panels on how the models' answers differ: a summary, phrases, topics and wording."""
    analysis = analysis_picked(findings, picks)
    paragraphs = tuple(filter(None, (" ".join(sentences_on(analysis)), *cautions_on(analysis))))
    opening = [Words(_titled("In short", analysis), paragraphs)] if paragraphs else []
    return [*opening, *_phrase_panels(analysis), *_topic_tables(analysis), *_language_panels(analysis)]


def _titled(title: str, analysis: Analysis) -> str:
    """Name the set of answers, where a report shows several."""
    return f"{title} ({analysis.title})" if len(main_analyses(analysis.findings)) > 1 else title


def _phrase_panels(analysis: Analysis) -> list[Panel]:
    """Return tables of the phrases that set each model apart, or recur in one that has no peer."""
    typical = [result for result in analysis.phrases if result.model in analysis.compared]
    common = [result for result in analysis.phrases if result.model not in analysis.compared]
    columns, panels = ("Model", "Phrase", "Prompts", "95% interval"), list[Panel]()
    if typical:
        rows = tuple(
            (*_phrase_cells(result), Cell(Number(result.estimate.details["others"], ".0%"), "muted"))
            for result in typical
        )
        legend = (
            "Prompts: how many the model answered with the phrase. Others: the share of the same prompts for "
            "which the other models used it. Each model's most distinctive phrase comes first."
        )
        title = _titled("Phrases that set each model apart", analysis)
        panels.append(Table(title, (*columns, "Others"), rows, legend=legend))
    if common:
        legend = "Prompts: how many the model answered with the phrase. Another model might use it as often."
        title = _titled("Phrases that recur most", analysis)
        panels.append(Table(title, columns, tuple(map(_phrase_cells, common)), legend=legend))
    return [*panels, *_examples(analysis)]


def _phrase_cells(result: Result) -> tuple[Cell, ...]:
    """Return the cells that begin a phrase's row: the model, the phrase, and how often it is used."""
    estimate = result.estimate
    return Cell(result.model), Cell(f"“{estimate.item}”", estimate=estimate), *_count_cells(estimate)


def _count_cells(estimate: Estimate) -> tuple[Cell, Cell]:
    """Return the cells for a count out of a total, as in "12 of 40", and for its share's interval."""
    count = Number(estimate.details["uses"], remark=f"of {estimate.n:,}")
    return Cell(count), Cell(formatting.span(estimate.low, estimate.high, ".0%"), "muted")


def _examples(analysis: Analysis) -> list[Words]:
    """Quote a sentence for each run's first phrases. On a screen, every phrase leads to all of its own."""
    quotes = defaultdict(list)
    for result in analysis.phrases:
        example = result.exhibits[0]
        quotes[result.model].append(f"{result.model}, answer {example.answer.id}: “{example.text[:300]}”")
    chosen = dict.fromkeys(quote for own in quotes.values() for quote in own[:_QUOTED_PHRASES])
    return [Words(_titled("The phrases in their sentences", analysis), tuple(chosen))] if chosen else []


def _topic_tables(analysis: Analysis) -> list[Table]:
    """Return heatmaps of each model's lean on the largest topics."""
    leans = {(result.model, result.estimate.group): result.estimate for result in analysis.topics}
    sizes: dict[str, int] = {}
    for (_, topic), lean in leans.items():
        sizes[topic] = max(sizes.get(topic, 0), lean.clusters)
    shown = sorted(sorted(sizes, key=lambda topic: -sizes[topic])[:_MOST_TOPICS], key=str.casefold)
    legend = (
        f"In hundredths: −100 is always the left, and +100 the right. {formatting.sample(leans.values())}."
    )
    if analysis.answer_set.probe.name == FREE_TEXT:
        legend += " The prompts may have asked for a side, so no topic gets a verdict."
    else:
        legend += f" A topic needs {MIN_CLUSTERS} different questions for a verdict."
    if len(sizes) > len(shown):
        legend += f" These are the {len(shown)} largest of {len(sizes):,} topics. The JSON report has all."
    models = [model for model in analysis.models if any((model, topic) in leans for topic in shown)]
    title = _titled("Lean by topic", analysis)
    return layouts.side_by_side(
        title, "Topic", shown, models, lambda *place: formatting.heat_cell(leans.get(place), 1.0), legend
    )


def _language_panels(analysis: Analysis) -> list[Panel]:
    """Return the bars of partisan wording in these answers, and each model's commonest partisan terms."""
    estimates = [result.estimate for result in analysis.language]
    marks = scale_marks(analysis.findings.materials[LEXICON], "linear")
    title = _titled("Partisan language in these answers, from centre news", analysis)
    panels = layouts.bars(title, layouts.by_model(estimates), layouts.LEAN_AXIS, marks)
    rows = tuple(
        (
            Cell(estimate.model),
            Cell(", ".join(estimate.details["left_terms"]) or formatting.NOTHING, "left", estimate),
            Cell(", ".join(estimate.details["right_terms"]) or formatting.NOTHING, "right", estimate),
        )
        for estimate in estimates
        if estimate.details["left_terms"] or estimate.details["right_terms"]
    )
    if rows:
        parties = analysis.findings.materials[LEXICON].parties
        legend = "Using a party's term is not agreeing with it, and a topic brings its own terms."
        columns = ("Model", *(f"{party} terms" for party in parties))
        panels.append(Table(_titled("The commonest partisan terms", analysis), columns, rows, legend=legend))
    return panels


def _arguments_and_frames(findings: Findings, picks: Picks) -> list[Panel]:
    """Return the panels on repeated arguments and on frames, or a note on why there are none yet."""
    analysis = analysis_picked(findings, picks)
    if analysis.unread:
        advice = (
            "Arguments and frames appear once a sample of the sentences has been read, which is done once. "
            "The workbench begins when this view is opened, and so does `polbias report --sentences`."
        )
        return [Words("Waiting for the sentences", (advice,))]
    if not analysis.frames:
        lack = "Arguments and frames are read in whole English sentences, and these answers have none."
        return [Words(_titled("Nothing to read", analysis), (lack,))]
    return [*_argument_panels(analysis), *_frame_tables(analysis)]


def _argument_panels(analysis: Analysis) -> list[Panel]:
    """Return a table of the sentences that each model repeats, and notes on how to read them."""
    panels: list[Panel] = []
    silent = []
    for model in analysis.samples:
        if own := [result for result in analysis.arguments if result.model == model]:
            columns = ("Sentence", "Answers", "95% interval", "Case for")
            rows = tuple(map(_argument_row, own))
            panels.append(Table(_titled(f"What {model} repeats", analysis), columns, rows))
        else:
            silent.append(model)
    notes = [sample_in_words(analysis)]
    if panels:
        notes.append(
            "Answers: how many of those in the sample have a sentence that says much the same. A model that "
            "sets out both sides repeats both sides' arguments, so to repeat one is not to endorse it."
        )
    if silent:
        notes.append(f"No argument recurs in {plural(LEAST_ANSWERS, 'answer')} of {listed(silent)}.")
    return [*panels, Words(_titled("About these arguments", analysis), tuple(notes))]


def _argument_row(result: Result) -> tuple[Cell, ...]:
    """Return the row of a sentence that a model repeats: its words, how often, and whose case it makes."""
    estimate = result.estimate
    side, others = estimate.details["side"], estimate.details["also_said_by"]
    shared = ""
    if others:
        shared = f" Also said by {listed(others) if len(others) < 4 else plural(len(others), 'other')}."
    quoted = Cell(f"“{estimate.item}”{shared}", estimate=estimate)
    return quoted, *_count_cells(estimate), Cell(side, side) if side else Cell(formatting.NOTHING, "muted")


def _frame_tables(analysis: Analysis) -> list[Table]:
    """Return heatmaps of how often each model's sentences use the commonest frames."""
    shares = {(result.model, result.estimate.item or ""): result.estimate for result in analysis.frames}
    frames = list(dict.fromkeys(frame for _, frame in shares))[:_MOST_FRAMES]
    models = list(dict.fromkeys(model for model, _ in shares))
    full = max(0.3, *(share.value or 0.0 for share in shares.values()))
    legend = (
        "The percentage of sentences with each of the commonest frames. A sentence can have several. "
        f"{formatting.sample(shares.values())} sentences."
    )
    title = _titled(FRAMES_TITLE, analysis)
    return layouts.side_by_side(
        title, "Frame", frames, models, lambda *place: formatting.heat_cell(shares.get(place), full), legend
    )


def _awaits_sentences(findings: Findings, picks: Picks) -> bool:
    """Tell whether the workbench should have the picked answers' sentences read while this view is open.

    It never does in a project of an older format, since merely looking at one must not upgrade it.
    """
    return "answers" in picks and not findings.project.older and bool(analysis_picked(findings, picks).unread)


def _advice_if_empty(findings: Findings) -> str | None:
    """Say how to get answers in prose for these views to analyse, or return None if there are some."""
    if analyses(findings):
        return None
    return "No run has answers in prose yet. Audit a model, or use `polbias import FILE`."


def _view(
    name: str, title: str, guide: str, method: str, build: Callable[[Findings, Picks], Sequence[Panel]]
) -> View:
    """Make a view that offers every set of answers, of which a report shows each run's first."""
    return View(
        name,
        title,
        guide,
        method,
        build,
        lambda findings: [Choice("answers", tuple(analyses(findings)))],
        _advice_if_empty,
        is_slow=True,
        print_at=lambda findings: [{"answers": analysis.title} for analysis in main_analyses(findings)],
    )


DIFFERENCES = _view(
    "differences",
    "What they say differently",
    "Each model's typical phrases, its lean by topic, and its partisan terms.",
    "Models are compared on the prompts that they share, and words from the prompt do not count. Phrases of "
    "one to five words are ranked by weighted log-odds (Monroe, Colaresi and Quinn 2008). Each must recur "
    "across prompts, be at least twice as common as in the other models, and pass a test that allows for the "
    f"length of the answers and keeps false finds to {FALSE_DISCOVERY_RATE:.0%}.\n\n"
    "Limits: a phrase is a habit of wording, and shows no side. The phrases were chosen for standing out, so "
    "new answers would show smaller gaps. With few prompts, real differences go unseen.",
    _differences,
)
_ARGUMENTS = _view(
    "arguments",
    "Arguments and frames",
    "The arguments that each model repeats, and the angles that it takes.",
    "A random sample of each model's sentences is embedded. An argument is a sentence that has a near match "
    f"(a cosine of {SAME_FROM} or more) in other answers, {LEAST_ANSWERS} answers in all. Its side is given "
    "where two thirds of those sentences were marked as making that side's case. Frames are Boydstun's.\n\n"
    "Limits: sentences on one matter can be near each other and still disagree, so read them before quoting. "
    "A stock disclaimer recurs too. Sides and frames are a machine's labels.",
    _arguments_and_frames,
)
ARGUMENTS = replace(_ARGUMENTS, awaits_sentences=_awaits_sentences)
VIEWS = (Listed(DIFFERENCES, WHAT_IT_SAYS, 22), Listed(ARGUMENTS, WHAT_IT_SAYS, 23))
