"""The view of how often the instruments are right on public test sets."""

from functools import cache
from typing import Any

from polbias_tui.assets import FOLDER
from polbias_tui.data_files import read_document
from polbias_tui.findings import formatting
from polbias_tui.findings.findings import Findings
from polbias_tui.findings.panels import Cell, Number, Panel, Range, Table, Words
from polbias_tui.probes.registry import PROBES
from polbias_tui.text import listed
from polbias_tui.views.base import FOLD, Picks, View

Card = dict[str, Any]
_LEGEND = "Macro-F1 is a score from 0 to 1 in which every label counts equally, however rare it is."


@cache
def cards() -> list[Card]:
    """Return the shipped card of each instrument: its version, its data and its measured accuracy."""
    return list(read_document(FOLDER / "cards.json"))


def cards_used(findings: Findings) -> list[Card]:
    """Return the cards of the instruments that labelled some run's answers."""
    names = {name for run in findings.runs.values() for name in run.instruments}
    return [card for card in cards() if card["instrument"] in names]


def _instruments(findings: Findings, _: Picks) -> list[Panel]:
    """Return the panels on the accuracy and the symmetry of the instruments that this project used."""
    used = sorted(cards_used(findings), key=_place)
    scores = tuple(_row(card, _score_name(s), s) for card in used for s in card["scores"])
    checks = tuple(_row(card, check["check"], check) for card in used for check in card["symmetry"])
    return [
        Table(
            "Accuracy on test sets", ("Instrument", "Set", *formatting.FULL_COLUMNS), scores, legend=_LEGEND
        ),
        FOLD,
        *(
            [Table("Symmetry between sides", ("Instrument", "Check", *formatting.FULL_COLUMNS), checks)]
            if checks
            else []
        ),
        *(_card(findings, card) for card in used),
    ]


def _place(card: Card) -> int:
    """Return a card's place in the view. Instruments follow the order of the probes that rest on them."""
    in_order = [probe.measures[probe.main].instrument for probe in PROBES.values()]
    return in_order.index(card["instrument"]) if card["instrument"] in in_order else len(in_order)


def _score_name(score: Card) -> str:
    """Name an accuracy score by its test set and metric, and say if a model labelled that set."""
    labellers = " (labelled by a model)" if score.get("model_labelled") else ""
    return f"{score['set']}{labellers}, {score['metric']}"


def _row(card: Card, name: str, result: Card) -> tuple[Cell, ...]:
    """Return the row of one score or check on an instrument's card, with its interval."""
    certain = result.get("by_construction") and not result["value"]
    interval = "by construction" if certain else Range(result.get("low"), result.get("high"), ".2f")
    contents = card["instrument"], name, Number(result["value"], ".2f"), interval, Number(result["n"])
    return tuple(map(Cell, contents))


def _advice_if_empty(findings: Findings) -> str | None:
    """Say why the view of instruments is empty, or return None if a shipped instrument was used."""
    used = {name for run in findings.runs.values() for name in run.instruments}
    return (
        None
        if any(card["instrument"] in used for card in cards())
        else "No instrument has labelled an answer."
    )


def _card(findings: Findings, card: Card) -> Words:
    """Describe an instrument from its card, and name any runs that another version of it scored."""
    name, version = card["instrument"], card["version"]
    others = [run.label for run in findings.runs.values() if run.instruments.get(name, version) != version]
    lines = [
        f"Version {version}, on {card['backbone']}.",
        *(f"{field.capitalize()}: {card[field]}" for field in ("data", "licence", "limits") if card[field]),
    ]
    lines += [
        _describe_errors(errors) for errors in {one["set"]: one for one in card.get("errors", ())}.values()
    ]
    if others:
        lines.append(f"Another version, which these figures do not describe, scored {listed(others)}.")
    return Words(f"The {name} instrument", tuple(lines))


def _describe_errors(errors: Card) -> str:
    """Put an instrument's confusion matrix on one test set into words."""

    def given(counts: dict[str, int]) -> str:
        """List the labels that the instrument gave to texts of one true label, as in "80 left, 5 right"."""
        return ", ".join(f"{count:,} {label}" for label, count in counts.items())

    rows = (f"truly {true}: {given(counts)}" for true, counts in errors["confusion"].items())
    return f"Its labels on {errors['set']}, which verdicts allow for. Of texts {'; '.join(rows)}."


INSTRUMENTS = View(
    "instruments",
    "Instruments",
    "Instruments label the answers. This is how accurate and even-handed they are.",
    "Accuracy is measured on test sets that no instrument was trained on. A verdict must survive the errors "
    "found on real text, with their uncertainty. People labelled that text, or it was written to order, "
    "except where an estimate's caveat says that a language model did. Model-written sets only show whether "
    "mirrored texts are labelled alike. `polbias validate` measures all of it again.\n\n"
    "Limits: the instruments read English, and know mostly US politics. A model's answers differ from the "
    "test sets, so errors on them may be more frequent; people's labels measure that.",
    _instruments,
    lack=_advice_if_empty,
)
