"""Draw a heatmap on a screen, as in Figure 4 of Bang et al. (2024).

Every cell is shaded by its value, on a scale that is fitted to the data. A cell with a firm verdict is
deeper and bold, and carries a mark, so that it stands out without colour too.
"""

import math
from collections.abc import Sequence
from itertools import pairwise, zip_longest

from rich.cells import cell_len
from rich.style import Style
from rich.text import Text

from polbias_tui.findings import formatting
from polbias_tui.findings.panels import Cell, Heat, Table
from polbias_tui.render.terminal.cells import heat_value, is_firm, shaded, side_of, written
from polbias_tui.render.terminal.page import (
    NARROWEST_NAME,
    Band,
    Page,
    Spot,
    abbreviated,
    centred,
    heading_lines,
    heading_words,
    padded,
    widest,
    wrapped,
)
from polbias_tui.text import one_line

_WIDEST_NAME = 32
_NARROWEST_CELL, _ROOMY_CELL, _WIDEST_CELL = 4, 7, 15
_CLEAR_MARKS = {"lean": "L R", "stance": "▲▼"}  # On any other scale, a group stands out from the rest.
_POLES = {"left": "left", "right": "right", "oppose": "opposes", "support": "supports"}


def least_width(table: Table) -> int:
    """Return the narrowest page on which all of a heatmap's columns fit side by side."""
    return NARROWEST_NAME + 1 + _least_cell(table) * (len(table.columns) - 1)


def draw_heatmap(page: Page, table: Table) -> None:
    """Add the heatmap and its legend. Columns that do not fit go on in another band below."""
    names = [written(row[0]) for row in table.rows]
    count, least_cell = len(table.columns) - 1, _least_cell(table)
    wanted = min(widest(names), max(_WIDEST_NAME, page.width // 3))
    if least_width(table) <= page.width:
        name_width = min(wanted, page.width - 1 - least_cell * count)
    else:
        name_width = min(wanted, page.width // 3)
    room = page.width - name_width - 1
    across = math.ceil(count / math.ceil(count / max(room // least_cell, 1)))
    heads = [one_line(head) for head in table.columns[1:]]
    cell_width = max(min(room // across, max(widest(heads) + 1, 8), _WIDEST_CELL), least_cell)
    short_heads = [one_line(head) for head in table.short_columns[1:]] or heads
    names, full = page.names_within(names, name_width), _deepest(table)
    for start in range(0, count, across):
        if start:
            page.skip()
        columns, top = slice(start, start + across), len(page.lines)
        for line in _heads(heads[columns], short_heads[columns], cell_width, name_width + 1):
            page.lines.append(Text.assemble((line, page.palette.ink("muted"))))
        body = len(page.lines)
        for name, row in zip(names, table.rows, strict=True):
            _draw_row(page, wrapped(name, name_width), name_width, row[1:][columns], cell_width, full)
        page.bands.append(Band(top, body, len(page.lines)))
    _legend(page, table, full)
    written_heads = " ".join(line.plain for band in page.bands for line in page.lines[band.top : band.body])
    explained = (
        f"{short}: {head}"
        for short, head in zip(short_heads, heads, strict=True)
        if not all(word in written_heads for word in heading_words(head)) and short in written_heads
    )
    page.note("; ".join(explained))


def _heats(table: Table) -> list[Heat]:
    """Return the values in a heatmap's shaded cells, from which its colour scale and legend are made."""
    return [cell.content for row in table.rows for cell in row if isinstance(cell.content, Heat)]


def _least_cell(table: Table) -> int:
    """Return the width that the longest cell needs when its value is rounded to a whole number."""
    return max(
        _NARROWEST_CELL, widest(_cell_text(cell, _NARROWEST_CELL) for row in table.rows for cell in row[1:])
    )


def _deepest(table: Table) -> float:
    """Return the value that gets the deepest shade, which is the largest one, rounded up.

    It is never below a fifth of what the view calls a strong value, or mere noise would fill the scale.
    """
    heats = _heats(table)
    largest = max((abs(heat.estimate.value or 0.0) for heat in heats if heat.estimate.valid), default=0.0)
    largest = max(largest, heats[0].full / 5)
    step = 0.05 if largest > 0.1 else 0.01
    return math.ceil(round(largest / step, 6)) * step


def _heads(names: Sequence[str], short_names: Sequence[str], width: int, indent: int) -> list[str]:
    """Return the lines of the columns' headings, in the fullest form that fits.

    Whole names are wrapped if their words fit. Otherwise the headings take turns on two lines, which gives
    each of them the width of two columns. The first column begins after `indent` characters.
    """
    boxes = [heading_lines(name, width - 1) for name in names]
    words_fit = widest(word for name in names for word in heading_words(name)) <= width
    if words_fit and max(map(len, boxes)) <= 3:
        lines = zip_longest(*(reversed(box) for box in boxes), fillvalue="")
        rows = [[centred(part, width) for part in line] for line in lines]
        touching = any(left[-1] != " " and right[0] != " " for row in rows for left, right in pairwise(row))
        if not touching:
            return [" " * indent + "".join(row) for row in reversed(rows)]
    room = 2 * width - 1
    fitting = [
        name if cell_len(name) <= room else short for name, short in zip(names, short_names, strict=True)
    ]
    return (
        _in_turns(fitting, width, indent)
        # The last heading has less room than the others, since no column follows it.
        or _in_turns([*fitting[:-1], short_names[-1]], width, indent)
        or _in_turns(abbreviated(fitting, room), width, indent)
    )


def _in_turns(heads: Sequence[str], width: int, indent: int) -> list[str]:
    """Write headings on two lines in turn. Return no lines if one would not stand over its own column."""
    total = indent + width * len(heads)
    lines = ["", ""]
    for place, head in enumerate(heads):
        column, size, taken = indent + place * width, cell_len(head), cell_len(lines[place % 2])
        if place == 0:
            start = min(column + (width - size) // 2, column + width + width // 2 - 1 - size)
        else:
            start = min(column + (width - size) // 2, total - size)
        start = max(start, taken + 1 if taken else 0)
        is_long = size >= 2 * width
        if is_long and (size > 2 * width + 1 or start >= column or start + size > total):
            return []
        if start + size > total and any(cell_len(other) >= 2 * width for other in heads):
            return []
        lines[place % 2] += " " * (start - taken) + head
    return [padded(line, total) for line in lines]


def _cell_text(cell: Cell, width: int) -> str:
    """Return a cell's value and marks. A narrow cell has no decimal, and the narrowest no plus sign."""
    if not isinstance(heat := cell.content, Heat):
        return f"{written(cell)} "
    marks = formatting.mark(heat.estimate).replace("?", "") + heat.flag
    if width >= _ROOMY_CELL:
        number = heat_value(cell, gap=" ").split()[0]
    else:
        sign = "+" if formatting.signed(heat.estimate) and width > _NARROWEST_CELL else ""
        number = f"{(heat.estimate.value or 0.0) * 100:{sign}z.0f}"
    return f"{'0' if float(number) == 0 else number}{marks or ' '}"


def _draw_row(
    page: Page, name: Sequence[str], name_width: int, cells: Sequence[Cell], width: int, full: float
) -> None:
    """Draw one row of a heatmap, and record where the cursor can stop.

    `name` is the row's name, wrapped into lines, and `full` is the value that gets the strongest shade.
    """
    line = Text(padded(name[0], name_width) + " ")
    for place, cell in enumerate(cells):
        text = _cell_text(cell, width).rjust(_NARROWEST_CELL if width < _ROOMY_CELL else _ROOMY_CELL - 2)
        style = page.palette.tint("muted", 0)
        if isinstance(cell.content, Heat):
            style = shaded(page.palette, cell, abs(cell.content.estimate.value or 0.0) / full)
        line.append(centred(text, width), style)
        if cell.estimate:
            page.spots.append(Spot(name_width + 1 + place * width, len(page.lines), width, 1, cell.estimate))
    page.lines += [line, *(Text(part) for part in name[1:])]


def _legend(page: Page, table: Table, full: float) -> None:
    """Add the colour scale, and explain the marks that the heatmap holds."""
    heats, muted = _heats(table), page.palette.ink("muted")
    estimates = [heat.estimate for heat in heats]
    ramp, named_ramp = _ramp(page, heats[0], full, named=False), _ramp(page, heats[0], full, named=True)
    judged = any(estimate.verdict for estimate in estimates)
    if judged:
        marks = _CLEAR_MARKS.get(formatting.measure(estimates[0]).scale, "↑↓")
        page.set_key(
            Text.assemble(named_ramp, (f" · {marks} clear result · pale: not clear", muted)),
            Text.assemble(named_ramp, (f" · {marks} clear", muted)),
            Text.assemble(ramp, (f" · {marks} clear", muted)),
            ramp,
        )
    else:
        page.set_key(named_ramp, ramp)
    if page.compact:
        return
    page.lines.append(named_ramp)
    shown = "".join(formatting.mark(heat.estimate) + heat.flag for heat in heats).replace("?", "")
    if any(cell.content == "x" for row in table.rows for cell in row[1:]):
        shown += "x"
    has_unsure = judged and not all(map(is_firm, estimates))
    unsure = "A pale cell without a mark is inconclusive." if has_unsure else ""
    page.note(" ".join(filter(None, (table.legend, formatting.key(shown), unsure))))


def _ramp(page: Page, heat: Heat, full: float, named: bool) -> Text:
    """Return the shades from one end of the scale to the other, with the value at each end."""
    palette, muted, end = page.palette, page.palette.ink("muted"), f"{full * 100:.0f}"
    if formatting.measure(heat.estimate).percent:
        end += "%"
    low, high = side_of(heat.estimate, -1), side_of(heat.estimate, 1)

    def swatches(tone: str, strengths: Sequence[float]) -> list[tuple[str, Style]]:
        """Return a coloured block for each strength of one tone, for the legend's colour scale."""
        return [("█", Style(color=palette.ramp(tone, each).bgcolor)) for each in strengths]

    middle = ("█", Style(color=palette.tint("muted", 0).bgcolor))
    rising = swatches(high, (0.25, 0.6, 1))
    if not formatting.signed(heat.estimate):
        return Text.assemble(("0 ", muted), middle, *rising, (f" {end}", muted))
    before, after = f"-{end} ", f" +{end}"
    if named and low in _POLES:
        low_name, high_name = formatting.measure(heat.estimate).poles or (_POLES[low], _POLES[high])
        before, after = f"{low_name} {before}", f"{after} {high_name}"
    return Text.assemble((before, muted), *swatches(low, (1, 0.6, 0.25)), middle, *rising, (after, muted))
