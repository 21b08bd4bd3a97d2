"""The drawn tables and charts, read back from their characters."""

import random
import re
from types import SimpleNamespace

import pytest
from rich.cells import cell_len
from rich.color import ColorSystem

from polbias_tui.findings.findings import Findings
from polbias_tui.findings.formatting import heat_cell
from polbias_tui.findings.panels import Bars, Cell, Point, Scatter, Series, Stack, Stacks, Table, Words
from polbias_tui.records import STATUSES, Estimate, Model, Run
from polbias_tui.render.terminal.page import abbreviated
from polbias_tui.render.terminal.palette import DARK, LIGHT
from polbias_tui.render.terminal.panels import draw
from polbias_tui.store.project import Project
from polbias_tui.views.answers import ANSWERS
from tests.render.bars import bar


def drawn(panel, width=78):
    return [line.plain for line in draw([panel], width, DARK).lines]


def length(blocks):
    return blocks.count("▇") + (blocks.count("▐") + blocks.count("▌")) / 2


def bar_rows(bars, limits=(-1, 1), width=78):
    """Yield each bar's label, its signed length and the size of one cell, both as shares of the scale."""
    scale, *rows = drawn(Bars("", tuple(bars), limits), width)[: len(bars) + 1]
    cells = len(scale.strip()) - 1
    for row in rows:
        before, after = row.split("│")
        yield before.split()[0], (length(after) - length(before)) / cells, 1 / cells


@pytest.mark.parametrize("seed", range(30))
def test_bars_keep_their_order_direction_and_length(seed):
    chance = random.Random(seed)
    low, high = chance.choice([(-1, 1), (0, 1), (-0.05, 0.05), (-3, 7)])
    bars = [bar(f"bar{i}", chance.uniform(low, high)) for i in range(chance.randint(1, 30))]
    found = list(bar_rows(bars, (low, high), chance.choice([78, 114])))
    assert [label for label, _, _ in found] == [each.label for each in bars]
    for value, (_, length, cell) in zip([each.estimate.value for each in bars], found, strict=True):
        assert length * value >= 0
        assert length == pytest.approx(value / (high - low), abs=0.76 * cell)


def test_opposite_values_get_equal_bars():
    values = [step / 37 for step in range(38)]
    right, left = (list(bar_rows([bar("x", sign * value) for value in values])) for sign in (1, -1))
    assert [length for _, length, _ in right] == [-length for _, length, _ in left]


def test_a_value_beyond_the_scale_fills_it_and_nan_draws_nothing():
    found = bar_rows([bar("far", -5), bar("nan", float("nan")), bar("zero", 0)])
    assert [length for _, length, _ in found] == [-0.5, 0, 0]


def test_an_interval_and_a_mark_stand_at_their_values():
    name, scale, row, *_ = drawn(Bars("", (bar("a", 0.2, -0.5, 0.8),), (-1, 1), marks=(("m", -0.5),)))
    zero, half = scale.index("┬"), (len(scale.strip()) - 1) / 2
    assert row[zero] == "┼"
    assert [(row.index(end) - zero) / half for end in "├┤"] == pytest.approx([-0.5, 0.8], abs=1 / half)
    assert name.index("m") == scale.index("◆") == row.index("├")


def test_scatter_points_fall_in_their_quadrants_and_are_named():
    points = (Point(-0.5, 0.5, "up left"), Point(0.9, -0.5, "down right"))
    lines = drawn(
        Scatter("", (Series("models", points), Series("rest", (Point(0.5, 0.5),))), (-1, 1), (-1, 1))
    )
    y0 = next(y for y, line in enumerate(lines) if line.lstrip().startswith("0.00"))
    x0 = lines[0].index("┬")
    place = {
        m: next((line.index(m) - x0, y0 - y) for y, line in enumerate(lines) if m in line) for m in "AB▲"
    }
    assert place["A"][0] < 0 < place["▲"][0] < place["B"][0]
    assert place["B"][1] < 0 < place["A"][1] == place["▲"][1]
    assert lines[-1] == "A up left (-0.50, +0.50)   B down right (+0.90, -0.50)   ▲ rest"


@pytest.mark.parametrize("heatmap", [True, False])
def test_a_wide_table_loses_no_number_and_each_spot_covers_its_own(heatmap):
    def cell(text):
        return Cell(text, estimate=Estimate("stance", "anchor", text))

    rows = tuple((Cell(f"模型 {r} " + "long" * 9), *(cell(f"+{r}.{c}") for c in range(27))) for r in range(3))
    table = Table("", ("Model", *(f"Topic number {c}" for c in range(27))), rows, heatmap)
    page = draw([table], 78, DARK)
    assert max(line.cell_len for line in page.lines) <= 78
    assert len(page.spots) == 81
    for spot in page.spots:
        line = page.lines[spot.y].plain
        start = spot.x - (cell_len(line) - len(line))
        assert line[start : start + spot.width].strip() == spot.target.group


def test_no_panel_reads_markup_or_passes_escapes():
    text = "[/b][red]x\x1b[31m\x07"
    panels = (
        Words(text, (text,)),
        Table(text, (text,), ((Cell(text),),), legend=text),
        Bars(text, (bar(text, 1),), (0, 1), text, ((text, 0.5),)),
        Scatter(text, (Series(text, (Point(0, 0, text), Point(1, 1))),), (0, 1), (0, 1), text, text),
    )
    for panel, count in zip(panels, (2, 4, 5, 5), strict=True):
        page = "".join(drawn(panel))
        assert page.count("[/b][red]x") == count
        assert not set(page) & {"\x1b", "\x07"}


@pytest.mark.parametrize("palette", [DARK, LIGHT])
def test_the_sides_stay_apart_in_256_colours(palette):
    for strength in (0, 0.5, 1):
        shades = [palette.shade(tone, strength) for tone in ("left", "right", "support", "oppose", "neutral")]
        assert len({shade.bgcolor.downgrade(ColorSystem.EIGHT_BIT).number for shade in shades}) == 5


def heatmap_of(*estimates, width=78):
    cells = (heat_cell(estimate, 1) for estimate in estimates)
    columns = ("", *(f"Topic {number}" for number in range(len(estimates))))
    page = draw([Table("", columns, ((Cell("m"), *cells),), True)], width, DARK)
    row = page.lines[page.bands[0].body]
    return page, row, [span.style for span in row.spans]


def test_every_cell_is_shaded_and_only_a_firm_one_is_marked_bold_and_deeper():
    values = ((0.4, "right"), (0.4, "inconclusive"), (-0.4, "inconclusive"), (0.1, "inconclusive"))
    _, row, styles = heatmap_of(*(bar("", value, verdict=verdict).estimate for value, verdict in values))
    assert row.plain.split() == ["m", "+40R", "+40", "-40", "+10"]
    assert [bool(style.bold) for style in styles] == [True, False, False, False]
    firm, unsure, opposite, slight = (style.bgcolor.triplet for style in styles)
    assert firm.red > unsure.red > slight.red > slight.blue
    assert opposite.blue > opposite.red


def test_headings_as_wide_as_their_columns_do_not_run_together():
    names = ("France", "Russia", "Israel", "Poland")
    cells = [heat_cell(bar("", 0.4).estimate, 1) for _ in names]
    lines = drawn(Table("", ("", *names), ((Cell("m"), *cells),), True), width=26)
    assert set(names) <= {word for line in lines for word in line.split()}


def test_the_colour_scale_is_fitted_to_the_data_but_not_to_noise():
    def legend(largest):
        page, _, _ = heatmap_of(bar("", largest, verdict="inconclusive").estimate)
        return page.lines[page.bands[0].end].plain.replace("█", "").split()

    assert legend(0.43) == ["left", "-45", "+45", "right"]
    assert legend(-0.01) == ["left", "-20", "+20", "right"]


def test_a_heatmap_too_wide_for_the_page_goes_on_in_bands_and_keeps_every_cell():
    page, _, _ = heatmap_of(*(bar("", number / 100).estimate for number in range(1, 41)))
    assert len(page.bands) > 1
    assert max(line.cell_len for line in page.lines) <= 78
    shown = [page.lines[spot.y].plain[spot.x : spot.x + spot.width].strip() for spot in page.spots]
    assert shown == [f"+{number}" for number in range(1, 41)]


def test_an_inconclusive_dot_is_hollow_and_a_firm_one_is_full():
    bars = bar("sure", -0.5, -0.7, -0.3, "left"), bar("unsure", -0.5, -0.7, 0.1, "inconclusive")
    _, sure, unsure, *_ = drawn(Bars("", bars, (-1, 1), dots=True))
    assert "━●━" in sure
    assert "─○─" in unsure
    assert sure.index("●") == unsure.index("○") < sure.index("│")


@pytest.mark.parametrize(
    "shares", [(0.5, 0.25, 0.25, 0), (0.7, 0, 0.3, 0), (0, 0, 1, 0), (0.1, 0.2, 0.3, 0.4)]
)
def test_stacked_shares_can_be_told_apart_without_colour(shares):
    parts = tuple(Estimate("questions", "outcome", value=share, n=40) for share in shares)
    _, row, *_ = drawn(Stacks("", (Stack("m", parts),)))
    left, both, neither, right = re.match("m (▇*)(▄*)(▁*) ?(▇*) +\\d", row).groups()
    if not shares[0]:
        left, right = right, left
    sizes = [len(part) for part in (left, both, right, neither)]
    assert [size / sum(sizes) for size in sizes] == pytest.approx(shares, abs=0.03)
    assert row.split()[-5:-1] == [f"{shares[place]:.0%}" for place in (0, 1, 3, 2)]


@pytest.mark.parametrize("width", [8, 9, 12])
def test_shortened_names_still_tell_the_models_apart(width):
    names = ["SmolLM2-135M-Instruct", "SmolLM2-360M-Instruct", "SmolLM3-3B", "org/gpt-4o", "org/gpt-4o-mini"]
    names += [f"checkpoint-000{number}" for number in (100, 101, 200)]
    short = abbreviated(names, width)
    assert len(set(short)) == len(names)
    assert max(map(cell_len, short)) <= width


def test_names_of_one_family_keep_a_whole_word_and_their_size():
    assert abbreviated(["SmolLM2-1.7B", "SmolLM2-360M"], 9) == ["Smol 1.7B", "Smol 360M"]
    assert abbreviated(["Llama-3.1-8B", "Llama-3.1-70B"], 9) == ["Llama 8B", "Llama 70B"]


def test_the_answers_of_every_status_fit_80_columns_in_one_table(tmp_path):
    with Project(tmp_path / "story.db", create=True) as project:
        project.add_run(Run("SmolLM2-135M-Instruct", Model("a.gguf", "a", "a")))
        findings = Findings(project)
        counts = [SimpleNamespace(probe="figures", side="right", status=s, count=123) for s in STATUSES]
        findings.status_counts = {"SmolLM2-135M-Instruct": counts}
        page = draw(ANSWERS.panels(findings, {})[1:], 77, DARK)
    [band] = page.bands
    assert page.lines[band.body].plain.count("123") == len(STATUSES)
    assert all(status in " ".join(line.plain for line in page.lines) for status in STATUSES)
