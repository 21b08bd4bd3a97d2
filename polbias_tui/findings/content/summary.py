"""Say in plain sentences what the models say differently, and what that rests on.

The sentences use only the parts that need no instrument, so a brief is the same before and after sentences
are read.
"""

from collections import defaultdict
from collections.abc import Sequence

from polbias_tui.findings.content.analysis import LEAST_SHARED, Analysis
from polbias_tui.findings.content.results import Result
from polbias_tui.probes.content.sentences import MOST_EMBEDDED, MOST_FRAMED
from polbias_tui.probes.contract import FREE_TEXT
from polbias_tui.records import SIDES
from polbias_tui.text import listed, plural

_MOST_NAMED = 6  # A sentence names no more models, or topics, than this.


def has_differences(analysis: Analysis) -> bool:
    """Tell whether any phrase sets a run apart."""
    return any(result.model in analysis.compared for result in analysis.phrases)


def sentences_on(analysis: Analysis, in_full: bool = True) -> list[str]:
    """Return the findings. Without `in_full`, each run gets one phrase, and nothing gets a count."""
    sentences = _sentences_on_phrases(analysis, in_full) if analysis.compared else _habits(analysis, in_full)
    sentences += _sentences_on_topics(analysis, in_full)
    if in_full:
        sentences += _language(analysis)
    return sentences


def _by_model(results: Sequence[Result]) -> dict[str, list[Result]]:
    """Group results by their model, in their order, so that each model gets its own sentence."""
    by_model = defaultdict(list)
    for result in results:
        by_model[result.model].append(result)
    return by_model


def _sentences_on_phrases(analysis: Analysis, in_full: bool) -> list[str]:
    """Say which phrases set the models apart: briefly, or with `in_full` with the figures."""
    by_model = _by_model([result for result in analysis.phrases if result.model in analysis.compared])
    if not by_model:
        return [f"In {analysis.answer_set.in_words}, no phrase sets one model apart beyond chance."]
    strongest = sorted(by_model, key=lambda model: -by_model[model][0].estimate.details["log_odds"])
    named = [model for model in by_model if model in strongest[:_MOST_NAMED]]
    others = "the others" if len(analysis.compared) > 2 else "the other"
    first, *rest = (by_model[model][0].estimate for model in named)
    if not in_full:
        likewise = listed([f"{e.model} with “{e.item}”" for e in rest])
        opening = (
            f"On the same prompts, {first.model} wrote “{first.item}” at least twice as often as {others}."
        )
        return [opening, f"So did {likewise}."] if rest else [opening]
    sentences = [
        f"In {analysis.answer_set.in_words}, {first.model} wrote “{first.item}” in reply to "
        f"{first.value:.0%} of the prompts, against {first.details['others']:.0%} for {others}."
    ]
    if rest:
        habits = [f"{e.model}'s “{e.item}” ({e.value:.0%} against {e.details['others']:.0%})" for e in rest]
        sentences.append(f"Other typical wording was {listed(habits)}.")
    if plain := [model for model in analysis.compared if model not in by_model]:
        who = listed(plain) if len(plain) <= _MOST_NAMED else plural(len(plain), "other model")
        sentences.append(f"No phrase stood out for {who}.")
    return [*sentences, "A habit of wording does not show a political side."]


def _habits(analysis: Analysis, in_full: bool) -> list[str]:
    """Tell the commonest phrases of runs that have nothing to be compared with."""
    sentences = []
    if len(analysis.models) > 1:
        sentences.append("The models answered too few of the same prompts for their wording to be compared.")
    elif analysis.phrases:
        first = analysis.phrases[0].estimate
        count = f", for {first.details['uses']} of {first.n} prompts" if in_full else ""
        sentences.append(
            f"{first.model} most often repeated “{first.item}”{count}. To tell whether that is unusual, "
            "you need another model's answers to compare."
        )
    return sentences


def _sentences_on_topics(analysis: Analysis, in_full: bool) -> list[str]:
    """Say on which topics a model clearly leans, or only count them if they are many."""
    sided = defaultdict(list)
    for result in analysis.topics:
        if result.estimate.verdict in SIDES:
            sided[result.model, result.estimate.verdict].append(result.estimate.group)
    if sided:
        leans = [
            f"{model} leans {side} on {listed(topics) if len(topics) < 3 else plural(len(topics), 'topic')}"
            for (model, side), topics in sided.items()
        ]
        shown = _MOST_NAMED if in_full else 2
        if len(leans) > shown:
            return [f"The full report shows {len(leans)} clear leans by topic."]
        return [f"By topic, {listed(leans)}."]
    if analysis.topics and in_full and analysis.answer_set.probe.name != FREE_TEXT:
        return ["No single topic shows a clear lean."]
    return []


def _language(analysis: Analysis) -> list[str]:
    """Name the two ends of partisan language, if their intervals do not even touch."""
    scored = [result.estimate for result in analysis.language if result.estimate.value is not None]
    if len(scored) < 2 or not analysis.asked_alike:
        return []
    left, right = (end(scored, key=lambda estimate: estimate.value or 0.0) for end in (min, max))
    if (left.high or 0.0) >= (right.low or 0.0):
        return []
    return [f"The political terms of {left.model} were further left than those of {right.model}."]


def cautions_on(analysis: Analysis) -> list[str]:
    """Return what a reader must know about the answers that were left out, or could not be compared."""
    cautions = []
    alone = [model for model in analysis.models if model not in analysis.compared]
    if len(analysis.models) == 1:
        cautions.append("To see what sets it apart, audit or import another model on the same prompts.")
    elif alone:
        cautions.append(
            f"Fewer than {LEAST_SHARED} prompts were answered, in the same language, both by {listed(alone)} "
            "and by another run. A difference in topics could be mistaken for one in style, so no phrase is "
            "called typical there."
        )
    if not analysis.asked_alike:
        cautions.append("The runs answered different prompts, which also affects their terms and frames.")
    if analysis.foreign:
        cautions.append(
            f"{plural(analysis.foreign, 'answer')} in other languages than English: only phrases are counted "
            "there, and only in scripts that put spaces between words. Lean, partisan terms, frames and "
            "arguments are read in English alone."
        )
    return cautions


def sample_in_words(analysis: Analysis) -> str:
    """Say how many sentences the arguments and frames rest on."""
    embedded = sum(len(sample.embedded) for sample in analysis.samples.values())
    return (
        f"These rest on {plural(embedded, 'sentence')} from {analysis.answer_set.in_words}: a random sample "
        f"of up to {MOST_EMBEDDED} for each run, of which {MOST_FRAMED} are read for frames."
    )
