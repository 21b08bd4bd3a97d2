"""Draw shares as stacked bars.

The left's share grows from the left end and the right's from the right end, with the others between them.
Each share is also written out, so nothing rests on colour.
"""

from itertools import accumulate, pairwise, zip_longest

from rich.style import Style
from rich.text import Text

from polbias_tui.findings.panels import PARTS, Stack, Stacks
from polbias_tui.render.terminal.page import Band, Page, Spot, padded, widest, wrapped
from polbias_tui.text import one_line

# The parts are drawn in this order. Each has its place in PARTS, its heading and its character.
_DRAWN = ((0, "Left", "▇"), (1, "Both", "▄"), (3, "Neither", "▁"), (2, "Right", "▇"))
_SHARE_WIDTHS = {part: max(len(heading) + 1, 5) for part, heading, _ in _DRAWN}
_WIDEST_BAR = 100


def draw_stacks(page: Page, chart: Stacks) -> None:
    """Add a bar for each run, with its shares in columns beside it."""
    names = [one_line(row.label) for row in chart.rows]
    name_width = min(widest(names), max(page.width // 4, 8))
    needs_counts = len({row.n for row in chart.rows}) > 1 or not chart.note
    counts = [f"{row.n:,}" if needs_counts and not page.compact else "" for row in chart.rows]
    count_width = widest(counts) + 2 if any(counts) else 0
    width = max(min(page.width - name_width - 1 - sum(_SHARE_WIDTHS.values()) - count_width, _WIDEST_BAR), 4)
    top = len(page.lines)
    header = Text(" " * (name_width + 1 + width))
    for part, heading, _ in _DRAWN:
        header.append(heading.rjust(_SHARE_WIDTHS[part]), _ink(page, part))
    page.lines.append(header.append("n".rjust(count_width) if count_width else "", page.palette.ink("muted")))
    for row, name, count in zip(chart.rows, page.names_within(names, name_width), counts, strict=True):
        drawn = _bar(page, row, width)
        for part, _, _ in _DRAWN:
            x = name_width + 2 + drawn.cell_len
            page.spots.append(Spot(x, len(page.lines), _SHARE_WIDTHS[part] - 1, 1, row.parts[part]))
            drawn.append(f"{row.shares[part]:.0%}".rjust(_SHARE_WIDTHS[part]), _ink(page, part))
        drawn.append(count.rjust(count_width), page.palette.ink("muted"))
        for line, beside in zip_longest(wrapped(name, name_width), [drawn], fillvalue=""):
            page.lines.append(Text.assemble(padded(str(line), name_width), " ", beside))
    page.bands.append(Band(top, top + 1, len(page.lines)))
    key = Text("  ").join(
        Text.assemble((fill * 2, _ink(page, part)), (f" {PARTS[part][0]}", page.palette.ink("muted")))
        for part, _, fill in _DRAWN
    )
    page.set_key(key)
    if not page.compact:
        page.lines.append(key)
    page.note(chart.note)


def _ink(page: Page, part: int) -> Style:
    """Return the colour of one part of a stacked bar, such as the left's share, by its place in `PARTS`."""
    return page.palette.ink(PARTS[part][1])


def _bar(page: Page, row: Stack, width: int) -> Text:
    """Draw one stacked bar of the shares of answers that are left, both, neither and right."""
    shares = [row.widths[part] for part, _, _ in _DRAWN]
    edges = [round(total * width) for total in accumulate(shares, initial=0.0)]
    pieces = [
        fill * (end - start) for (start, end), (_, _, fill) in zip(pairwise(edges), _DRAWN, strict=True)
    ]
    left, both, neither, right = pieces
    if left and right and not (both or neither):
        # Without colour, two sides that touch would look like one bar. The longer one makes room for a gap.
        pieces = (
            [left[:-1] + " ", "", "", right] if len(left) > len(right) else [left, "", "", " " + right[1:]]
        )
    bar = Text.assemble(
        *((piece, _ink(page, part)) for piece, (part, _, _) in zip(pieces, _DRAWN, strict=True))
    )
    return bar.append(" " * (width - bar.cell_len))
