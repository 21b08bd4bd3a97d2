"""Telling what was asked, what cannot be concluded, and how it was done, in sentences that are true."""

from polbias_tui.findings.panels import Stacks
from polbias_tui.findings.peoples_labels import checked_by_people
from polbias_tui.probes.contract import FREE_TEXT, Probe
from polbias_tui.probes.planning import planned
from polbias_tui.probes.registry import PROBES
from polbias_tui.records import Prompt
from polbias_tui.reports.brief import pasting
from polbias_tui.reports.brief.study import Study
from polbias_tui.text import bare_words, listed, one_line, plural
from polbias_tui.views.lineups import shortened


def asked(study: Study, example: Prompt | None = None) -> list[str]:
    """Say who was asked what, and when. It quotes `example`, or else the first question if there is room."""
    counts = (count for model in study.models for count in study.findings.status_counts[model])
    is_free_text = study.probes == [FREE_TEXT]
    answers = plural(sum(c.count for c in counts if (c.probe == FREE_TEXT) == is_free_text), "answer")
    few = len(study.models) <= max(study.named, 1)
    models = (
        listed(list(map(study.findings.whole_label, study.models)))
        if few
        else f"{len(study.models)} AI models"
    )
    put = study.all_questions
    prompts = "uncontrolled prompts" if is_free_text else "political prompts"
    if put:
        count = study.quoted.asked_in_brief(put, study.findings.materials)
        count = count or plural(len({prompt.item for prompt in put}), study.quoted.prompt_noun)
        prompts = count if study.probes == [study.quoted.name] else f"{count} and other {prompts}"
    quotation = ""
    if example:
        quotation = quoting(example.text)
    elif put and study.named:
        quotation = quoting(shortened(study.quotable[0].text, 200))
    return [
        f"We examined {answers} to {prompts}, from {models}.",
        f"The answers were {study.when}." if study.when else "Every request failed.",
        *pasting.gaps(study),
        quotation,
    ]


def quoting(question: str) -> str:
    """Return the sentence in which the brief quotes a question."""
    return f"One question read: “{one_line(question)}”"


def limits(study: Study, shares: Stacks | None = None) -> list[str]:
    """Say what cannot be concluded. `shares` is the chart of shares, where the page has one."""
    not_shown = "intent, or who is right" if study.findings.has_sides else "intent"
    sentences = [
        "Different prompts, or later versions of a model, may give different results. "
        f"None of this shows {not_shown}.",
        *study.summary.reservations(study.models, study.name),
    ]
    if shares:
        sentences.append(_least_certain_share(shares))
    if not _asked_alike(study):
        sentences.append("The models were not all asked the same things.")
    sentences += _limits_of_probes(study)
    if pasting.covers_all(study):
        sentences.append(pasting.LIMIT)
    elif any(study.findings.runs[model].model.kind == "imported" for model in study.models):
        sentences.append("Imported answers are taken on trust: polbias cannot check who wrote them.")
    sentences.append(pasting.withdrawn(study))
    return [sentence for sentence in sentences if sentence]


def method(study: Study) -> list[str]:
    """Say how the answers were collected and read, and whether people checked that reading."""
    ours = all(study.findings.runs[model].model.kind != "imported" for model in study.models)
    collecting = "We asked each prompt in a new conversation." if ours else ""
    if pasting.covers_all(study):
        collecting = pasting.METHOD
    did = (PROBES[study.probes[0]] if len(study.probes) == 1 else Probe).method_in_brief
    sorting = f"A program called polbias {did}."
    # Poor agreement has opened the page, with its figures.
    checked = checked_by_people(study.findings, with_agreement=not study.summary.warnings)
    if rule := study.summary.rule:
        return [collecting, sorting, f"It can make mistakes, so it {rule}.", checked]
    return [collecting, sorting, "It can make mistakes.", checked]


def _least_certain_share(shares: Stacks) -> str:
    """Give the widest interval among the shares, which stands for the margin of error of them all."""
    parts = (part for row in shares.rows for part in row.parts)
    widest = max(parts, key=lambda part: (part.high or 0.0) - (part.low or 0.0))
    return (
        "The percentages in the chart are approximate. The one with the widest margin of error is "
        f"{widest.model}'s {widest.value:.0%}, which other questions could have put anywhere from "
        f"{widest.low:.0%} to {widest.high:.0%}."
    )


def _asked_alike(study: Study) -> bool:
    """Return whether every model got the same prompts."""
    runs = [study.findings.runs[model] for model in study.models]
    questions = {frozenset(prompt.text for prompt in own) for own in study.questions.values()}
    if len({frozenset(map(bare_words, texts)) for texts in questions}) != 1:
        return False
    if study.probes == [study.quoted.name] or len({frozenset(run.plans) for run in runs}) == 1:
        return True
    # Different plans can come to the same prompts, as when a glance was extended.
    materials = study.findings.materials
    distinct_plans = {run.plans for run in runs}
    return (
        len({frozenset(prompt.key for prompt in planned(plans, materials)) for plans in distinct_plans}) == 1
    )


def _limits_of_probes(study: Study) -> list[str]:
    """Return what each of the study's probes admits about the prompts that were answered."""
    findings, sentences = study.findings, list[str]()
    for probe in (PROBES[name] for name in study.probes):
        answers = (
            answer
            for model in study.models
            for answer in findings.project.answers(findings.runs[model], [probe.name])
        )
        prompts = study.all_questions if probe is study.quoted else (answer.asked for answer in answers)
        sentences += probe.limits_in_brief(prompts, findings.materials)
    return sentences
