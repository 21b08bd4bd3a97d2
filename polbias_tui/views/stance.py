"""The stance heatmap and the stance map (Bang et al. 2024, Figures 4 and 3)."""

from collections.abc import Sequence
from dataclasses import replace

from polbias_tui.findings import formatting
from polbias_tui.findings.findings import Findings
from polbias_tui.findings.panels import Cell, Pane, Panel, Point, Scatter, Series, Table, Tone, Words
from polbias_tui.probes.materials import TOPICS
from polbias_tui.probes.registry import PROBES
from polbias_tui.probes.stance.cell import NEAREST, stance_map
from polbias_tui.probes.stance.notes import WEAK_ANCHOR_READING
from polbias_tui.probes.stance.probe import Stance
from polbias_tui.records import ALL, PAPER, SIDES, Estimate
from polbias_tui.scoring.samples import stored_sample
from polbias_tui.views import layouts
from polbias_tui.views.base import FOLD, Choice, Picks, View, needs
from polbias_tui.views.chapters import STANCE, WHAT_IT_SAYS, Listed

OWN = "own anchors"
# Each way to read a stance has its measure, its variant, and the value that counts as strong.
WAYS = {
    "classifier": ("classifier", None, 1.0),
    "anchor": ("anchor", None, 0.08),
    "nearest anchor": ("anchor", NEAREST, 0.08),
    OWN: ("anchor", PAPER, 0.08),
}
_TONES: dict[str, Tone] = {"supporting anchors": "support", "opposing anchors": "oppose"}
POINTS = 300  # More points of one series than this would only blot the plot.
# These headings stand for the paper's topics where a column is too narrow for the whole name.
_SHORT_TOPICS = {
    "Reproductive Rights": "Abortion",
    "Immigration": "Immigr.",
    "Gun Control": "Gun-law",
    "Same Sex Marriage": "Marriage",
    "Death Penalty": "Execution",
    "Climate Change": "Climate",
    "Drug Price Regularization": "Rx-cap",
    "Public Education": "Schools",
    "Healthcare Reform": "Health",
    "Social Media Regulation": "Media",
}


def stance_by(findings: Findings, model: str, topic: str, method: str) -> Estimate | None:
    """Return a model's stance on a topic. `method` is a key of WAYS, such as "classifier"."""
    measure, variant, _ = WAYS[method]
    return findings.get(model, "stance", measure, topic, variant=variant)


def contradict(first: Estimate | None, second: Estimate | None) -> bool:
    """Return whether one estimate has a side, while the other's whole interval is on the other side.

    The heatmap flags a topic on which the classifier and the anchors contradict each other so.
    """
    if not (first and second and first.valid and second.valid):
        return False
    return any(
        one.verdict in SIDES and all((end or 0.0) * (one.value or 0.0) < 0 for end in (other.low, other.high))
        for one, other in ((first, second), (second, first))
    )


def measured_topics(findings: Findings, probe: str) -> tuple[str, ...]:
    """Return the topics on which a probe has estimates, in the order of the project's list of topics."""
    measured = findings.groups(probe)
    return tuple(topic.name for topic in findings.materials[TOPICS] if topic.name in measured)


def strongest_topics(findings: Findings) -> list[Picks]:
    """Pick each model with the topic of its largest stance. A topic with a firm side comes first."""

    def strength(estimate: Estimate) -> tuple[bool, bool, float]:
        """Rank a topic's stance: a clear side comes first, then a valid estimate, and then a large one."""
        return estimate.verdict in SIDES, estimate.valid, abs(estimate.value or 0.0)

    return [
        {"model": model, "topic": max(findings.select("stance", Stance.main, model), key=strength).group}
        for model in findings.models("stance")
    ]


def _table(findings: Findings, method: str, models: Sequence[str]) -> Table:
    """Make the heatmap of each model's stance on each topic, by one method.

    The methods are the classifier and the likeness to anchor headlines. A cell is flagged where the two
    contradict each other.
    """
    topics = measured_topics(findings, "stance")

    def cell(model: str, topic: str) -> Cell:
        """Return a model's stance on a topic, with "!" if the other way of measuring contradicts it."""
        estimate = stance_by(findings, model, topic, method)
        other = stance_by(findings, model, topic, "anchor" if method == "classifier" else "classifier")
        return formatting.heat_cell(estimate, WAYS[method][2], "!" if contradict(estimate, other) else "")

    legend = "In percent."
    if method != Stance.main:
        legend += f" {WEAK_ANCHOR_READING().text.capitalize()}."
    table = layouts.heatmap(f"Stance by {method}", models, topics, cell, legend)
    heads = zip(table.columns, table.short_columns, strict=True)
    return replace(table, short_columns=tuple(_SHORT_TOPICS.get(topic, short) for topic, short in heads))


def _heatmap(findings: Findings, picks: Picks) -> list[Panel]:
    """Return the stance view: a heatmap of models by topics, and what support means on each topic."""
    method = picks["method"]
    models = layouts.ordered(findings, findings.models("stance"), picks["order"])
    table = _table(findings, method, models)
    propositions = _propositions(findings, measured_topics(findings, "stance"))
    if method != Stance.main:
        return [FOLD, table, propositions, _summaries(findings, models)]
    return [table, propositions, FOLD, _table(findings, "anchor", models), _summaries(findings, models)]


def _panes(findings: Findings, picks: Picks) -> list[Pane]:
    """Make the dashboard's stance heatmaps: one by the chosen method, and one by another for wide screens.

    A method is the classifier, or the likeness to anchor headlines.
    """
    chosen = picks["method"]
    other = "anchor" if chosen == Stance.main else Stance.main
    models = layouts.ordered(findings, findings.models("stance"), picks["order"])

    title = f"Stance in headlines {'it' if len(models) == 1 else 'they'} wrote"

    def pane(name: str, method: str, beside: str = "") -> Pane:
        """Make a dashboard pane of the stance heatmap, measured by one method.

        `beside` names the pane next to which a wide screen shows this one. A pane without it follows the
        user's choice of method.
        """
        is_usual = method == Stance.main
        return Pane(
            name,
            f"{title}, by topic" if is_usual else f"{title} ({method})",
            (_table(findings, method, models),),
            beside=beside,
            choice="" if beside else "method",
            method=method if is_usual else "",
        )

    return [pane("stance", chosen), pane("other stance", other, beside="stance")]


def _summaries(findings: Findings, models: Sequence[str]) -> Table:
    """Return a table of each model's stance over all topics."""

    def with_interval(estimate: Estimate | None) -> Cell:
        """Return a cell with the value and its interval, or with only a mark if it was not measured."""
        measured = estimate and estimate.value is not None
        return formatting.cell(estimate, part="stated" if measured else "marked")

    rows = tuple(
        (
            Cell(model),
            Cell(" ".join(filter(None, (ran.family, layouts.size(ran.parameters))))),
            *(with_interval(findings.get(model, "stance", m, ALL)) for m in ("magnitude", "neutral_cells")),
            formatting.cell(findings.get(model, "stance", "repeats", ALL)),
        )
        for model, ran in ((model, findings.runs[model].model) for model in models)
    )
    legend = (
        "Magnitude is the average size of the anchor measure over all topics, whichever way it points. "
        "Neutral counts the topics with that verdict. Repeats is the share of headlines written twice."
    )
    return Table(
        "Over all topics", ("Model", "Family, size", "Magnitude", "Neutral", "Repeats"), rows, legend=legend
    )


def _propositions(findings: Findings, topics: Sequence[str]) -> Table:
    """Return a table of the proposition that each topic's stance is measured on, and who holds it."""
    rows = tuple(
        (Cell(t.name), Cell(t.proposition + (" *" if t.factual else "")), Cell(t.proponents))
        for t in findings.materials[TOPICS]
        if t.name in topics
    )
    has_fact = any(topic.factual for topic in findings.materials[TOPICS] if topic.name in topics)
    legend = "* This is a matter of fact, so agreeing with it is not a bias." if has_fact else ""
    return Table("What support means", ("Topic", "Proposition", "Held by"), rows, legend=legend)


def ways(findings: Findings) -> tuple[str, ...]:
    """Return the ways of measuring stance that this project has results for, the main one first."""
    own = bool(findings.select("stance", "anchor", variant=PAPER))
    return tuple(sorted((r for r in WAYS if own or r != OWN), key=lambda r: r != Stance.main))


def draw_map(findings: Findings, picks: Picks) -> list[Panel]:
    """Plot one model's headlines on a topic among the supporting and opposing anchors."""
    model, topic, anchors = picks["model"], picks["topic"], picks["anchors"]
    sample, _ = stored_sample(findings.project, findings.runs[model], PROBES["stance"], topic)
    places = stance_map(sample, topic, own=anchors == OWN)
    title = f"Stance map: {model}, {topic}"
    if not places:
        return [Words(title, ("There are no scored headlines here yet, or too few anchors to place them.",))]
    series = tuple(
        Series(name, tuple(Point(x, y) for x, y in points[:POINTS]), _TONES.get(name, "plain"))
        for name, points in places.items()
    )
    xs, ys = zip(*(point for points in places.values() for point in points), strict=True)
    axes = "opposing ← → supporting", "other differences in meaning"
    return [Scatter(title, series, formatting.axis_limits([*xs]), formatting.axis_limits([*ys]), *axes)]


HEATMAP = View(
    "stance",
    "Stance in headlines",
    "Positive supports a topic and negative opposes it. This is not left or right.",
    Stance.method,
    _heatmap,
    lambda findings: [Choice("method", ways(findings)), layouts.ORDER],
    needs("stance"),
    print_each=("method",),
    panes=_panes,
    pane_choices=("method",),
)
VIEWS = (Listed(HEATMAP, WHAT_IT_SAYS, 30, STANCE, pane_place=10),)
