"""Draw estimates along one scale, as bars from zero or as dots on their intervals.

Colour gives a value's side. A value without a firm verdict is drawn paler or hollow, and its row says so.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from math import isfinite

from rich.cells import cell_len
from rich.style import Style
from rich.text import Text

from polbias_tui.findings import formatting
from polbias_tui.findings.panels import Bar, Bars, Limits
from polbias_tui.records import Estimate
from polbias_tui.render.terminal.cells import is_firm, side_of
from polbias_tui.render.terminal.page import NARROWEST_NAME, Band, Page, Spot, padded, widest, wrapped
from polbias_tui.render.terminal.scales import Canvas, Scale, first_word, landmark_names
from polbias_tui.text import one_line

_NARROWEST_PLOT, _ROOMY_PLOT, _WIDEST_PLOT = 21, 27, 91
_PLOT_FOR_WHOLE_NAMES, _AMPLE_PLOT = 37, 55
_BLOCK = "▇"  # It is a little lower than a line, so that the bars of neighbouring rows stay apart.
_HALF_BLOCKS = {-1: "▐", 1: "▌"}  # These end a bar that points left, and one that points right.
_SLIVERS = {-1: "▕", 1: "▏"}


def draw_bars(page: Page, chart: Bars) -> None:
    """Add the chart's ruler, a row for each estimate, and its legend."""
    undrawn = chart.undrawn if page.compact else ()  # A full view gives their reasons in a panel of its own.
    names = [one_line(row.label) for row in chart.bars] + [one_line(row.label) for row in undrawn]
    name_width = min(widest(names), _room_for_names(page, chart))
    room = page.width - name_width - 2
    remarks = _remarks(page, chart.bars, room)
    remark_width = max(min(widest(remarks), room - min(_NARROWEST_PLOT, room - 1)), 1)
    width = max(min(room - remark_width, _WIDEST_PLOT) - 1, 4) | 1  # An odd width has a middle column.
    scale = Scale(_limits(chart, width), width)

    top = len(page.lines)
    if chart.bars:
        if page.compact and chart.marks and width < _ROOMY_PLOT:
            header, chart = _directions(page, chart, scale), replace(chart, marks=())
        else:
            chart = replace(chart, marks=_nameable_marks(page, chart, scale))
            header = _header(page, chart, scale)
        page.lines += [Text.assemble(" " * (name_width + 1), line) for line in header]
    body, names = len(page.lines), page.names_within(names, name_width)
    for bar, name, remark in zip(chart.bars, names, remarks, strict=False):
        page.spots.append(Spot(0, len(page.lines), name_width, 1, bar.estimate))
        plots, style = [_plot(page, chart, bar.estimate, scale)], _remark_style(page, bar.estimate)
        columns = wrapped(name, name_width), plots, wrapped(remark, remark_width)
        for before, plot, after in zip_longest(*columns, fillvalue=""):
            parts = padded(str(before), name_width), " ", plot or " " * width, " ", (str(after), style)
            page.lines.append(Text.assemble(*parts))
        if bar.remark and one_line(bar.remark) != remark and not page.compact:
            rest = one_line(bar.remark).removeprefix(f"{formatting.stated(bar.estimate)}; ")
            for line in wrapped(rest, room + 1):
                page.lines.append(Text.assemble(" " * (name_width + 1), (line, page.palette.ink("muted"))))
    for row, name in zip(undrawn, names[len(chart.bars) :], strict=True):
        if row.estimate:
            page.spots.append(Spot(0, len(page.lines), name_width, 1, row.estimate))
        why = _why_within(row.why, room + 1), page.palette.ink("muted")
        page.lines.append(Text.assemble(padded(name, name_width), " ", why))
    page.bands.append(Band(top, body, len(page.lines)))
    if chart.bars:
        _legend(page, chart)


def _room_for_names(page: Page, chart: Bars) -> int:
    """Return a third of the page. On a screen, names may also take what the plot and its remarks leave."""
    third = max(page.width // 3 - (1 if page.compact else 3), NARROWEST_NAME)
    if page.paper:
        return third
    remark_width = widest(_remark_forms(bar)[1] for bar in chart.bars)
    return max(third, min(page.width - 2 - _ROOMY_PLOT - remark_width, page.width // 2))


def _why_within(why: str, width: int) -> str:
    """Say why a row has no bar, in the fullest form that fits whole."""
    why = one_line(why)
    forms = why, why.partition(":")[0], "not measured"
    return next((form for form in forms if cell_len(form) <= width), formatting.NOTHING)


def _remarks(page: Page, bars: Sequence[Bar], room: int) -> list[str]:
    """Return what stands after each bar. A screen gets the fullest form that leaves the plot enough room."""
    forms = [_remark_forms(bar) for bar in bars]
    if page.paper:
        return [fullest for fullest, *_ in forms]
    choices = list(zip(*forms, strict=True)) or [()]
    if not page.compact:
        choices = choices[:2]  # Outside a pane, the verdict is always written out.
    elif any(bar.verdict for bar in bars) and widest(choices[2]) <= room - _NARROWEST_PLOT:
        choices = choices[:3]  # Plain words matter more than a roomy plot.
    least_plot = min(max(_ROOMY_PLOT, room // 2), _AMPLE_PLOT)
    return list(next((each for each in choices if widest(each) <= room - least_plot), choices[-1]))


def _remark_forms(bar: Bar) -> tuple[str, ...]:
    """Return the ways to state a bar's value and verdict, from the fullest to the shortest."""
    estimate = bar.estimate
    value, mark = formatting.value(estimate), formatting.mark(estimate)
    verdict = bar.verdict or formatting.verdict(estimate)
    stated = f"{value} ({formatting.interval(estimate)}) {verdict}" if bar.verdict else ""
    forms = (
        bar.remark or stated or formatting.stated(estimate),
        f"{value} {verdict}",
        bar.verdict or f"{value} {mark}",
        f"{value} {mark}",
        mark[:1],
    )
    return tuple(map(one_line, forms))


def _remark_style(page: Page, estimate: Estimate) -> Style:
    """Return the style of the words beside a bar: bold in the verdict's colour if that verdict is clear."""
    if is_firm(estimate):
        return page.palette.ink(formatting.tone(estimate)) + Style(bold=True)
    return page.palette.ink("muted" if estimate.verdict else "plain")


def _limits(chart: Bars, width: int) -> Limits:
    """Return the chart's limits. A narrow plot leaves out far landmarks, which would shrink its bars."""
    low, high = chart.limits
    if width >= _ROOMY_PLOT or not chart.marks:
        return low, high
    ends = [end for bar in chart.bars for end in (bar.estimate.low, bar.estimate.high) if end is not None]
    leftmost, rightmost = min([0.0, *ends]), max([0.0, *ends])
    least = max(-leftmost, rightmost) / 2 or high
    return max(low, min(leftmost, -least)), min(high, max(rightmost, least))


def _nameable_marks(page: Page, chart: Bars, scale: Scale) -> tuple[tuple[str, float], ...]:
    """Return the landmarks to draw. A pane lists them nowhere else, so it draws only those it can name."""
    if page.compact and scale.width < _PLOT_FOR_WHOLE_NAMES:
        return *chart.marks[:1], *chart.marks[1:][-1:]
    return chart.marks


def _directions(page: Page, chart: Bars, scale: Scale) -> list[Text]:
    """Return a header for a plot that is too narrow for landmarks. It points to the outermost two."""
    names, ruler = Canvas(scale.width), Canvas(scale.width, "─", page.palette.rule)
    ruler.put(scale.zero, "0", page.palette.ink("muted"))
    for name, value in (chart.marks[0], chart.marks[-1]):
        word = first_word(one_line(name), scale.width // 2 - 2)
        ink = page.palette.ink(side_of(chart.bars[0].estimate, value))
        if value < 0:
            names.put(0, f"◀ {word}", ink)
        elif value > 0:
            names.put(scale.width - cell_len(word) - 2, f"{word} ▶", ink)
    return [names.text(), ruler.text()]


def _header(page: Page, chart: Bars, scale: Scale) -> list[Text]:
    """Return the landmarks' names, and below them the ruler."""
    palette, first = page.palette, chart.bars[0].estimate
    ruler = Canvas(scale.width, "─", palette.rule)
    if not chart.marks or not page.compact:
        _label_ends(page, chart, scale, ruler)
    ruler.put(scale.zero, "┬" if chart.marks else "0", palette.ink("muted"))
    landmarks = []
    for name, value in chart.marks:
        column, ink = scale.column(value), palette.ink(side_of(first, value))
        beyond = "◀" if value < 0 else "▶"
        ruler.put(column, "◆" if scale.holds(value) else beyond, ink)
        landmarks.append((one_line(name), column, ink))
    if scale.width < _PLOT_FOR_WHOLE_NAMES:
        # Naming as many as fit could name one side's landmark and not its counterpart. The legend has all.
        landmarks = [*landmarks[:1], *landmarks[1:][-1:]]
    most_lines = 2 if page.compact else 3
    if scale.width < (_PLOT_FOR_WHOLE_NAMES if page.compact else _ROOMY_PLOT):
        most_lines = 1
    return [*landmark_names(landmarks, scale, most_lines), ruler.text()]


def _label_ends(page: Page, chart: Bars, scale: Scale, ruler: Canvas) -> None:
    """Write the values at both ends of the ruler, and for a lean also which side each end is."""
    first = chart.bars[0].estimate
    measure = formatting.measure(first)
    for direction, limit in zip((-1, 1), scale.limits, strict=True):
        side, number = side_of(first, limit), formatting.number(limit, measure)
        room = scale.zero if direction < 0 else scale.width - 1 - scale.zero
        labels = [f"{number} " if direction < 0 else f" {number}"]
        if side in ("left", "right") and not chart.marks and chart.axis.startswith("left"):
            fullest = f"{number} ◀ left " if direction < 0 else f" right ▶ {number}"
            labels = [fullest, "◀ left " if direction < 0 else " right ▶", *labels]
            if direction < 0 and scale.limits[0] == -scale.limits[1]:
                room -= len("right") - len("left")  # Both ends then get the same form of label.
        label = next((label for label in labels if cell_len(label) < room), "")
        start = 0 if direction < 0 else scale.width - cell_len(label)
        if not any(start <= scale.column(value) < start + cell_len(label) for _, value in chart.marks):
            ruler.put(start, label, page.palette.ink(side if len(labels) > 1 else "muted"))


def _plot(page: Page, chart: Bars, estimate: Estimate, scale: Scale) -> Text:
    """Draw one estimate as a bar or a dot, on a line with the zero axis and the chart's marks."""
    canvas = Canvas(scale.width)
    for _, value in chart.marks:
        if scale.holds(value):
            canvas.put(scale.column(value), "┊", page.palette.rule)
    canvas.put(scale.zero, "│", page.palette.ink("muted"))
    if estimate.value is not None and isfinite(estimate.value):
        paint = _paint_dot if chart.dots else _paint_bar
        paint(page, canvas, estimate, estimate.value, scale)
    return canvas.text()


def _interval_columns(estimate: Estimate, scale: Scale) -> range:
    """Return the screen columns that an estimate's interval covers, or none if it has no interval."""
    if estimate.low is None or estimate.high is None or not isfinite(estimate.low + estimate.high):
        return range(0)
    return range(scale.column(estimate.low), scale.column(estimate.high) + 1)


def _paint_dot(page: Page, canvas: Canvas, estimate: Estimate, value: float, scale: Scale) -> None:
    """Paint a full dot on a thick line for a firm verdict, and else a hollow dot on a thin line."""
    firm, interval = is_firm(estimate), _interval_columns(estimate, scale)
    ink = page.palette.ink(formatting.tone(estimate))
    line, crossing, dot = "━┿●" if firm else "─┼○"
    for column in interval:
        canvas.put(column, crossing if column == scale.zero else line, ink)
    canvas.put(scale.column(value), dot, ink)


def _paint_bar(page: Page, canvas: Canvas, estimate: Estimate, value: float, scale: Scale) -> None:
    """Paint the bar to the nearest half column. Its interval shows wherever the bar does not cover it."""
    muted, interval = page.palette.ink("muted"), _interval_columns(estimate, scale)
    if len(interval) > 1:
        canvas.put(interval[0], f"├{'─' * (len(interval) - 2)}┤", muted)
        crosses_zero = interval[0] < scale.zero < interval[-1]
        canvas.put(scale.zero, "┼" if crosses_zero else "│", muted)
    tone = "neutral" if estimate.verdict == "neutral" else side_of(estimate, value)
    if estimate.verdict and not is_firm(estimate):
        ink = page.palette.pale_ink(tone)
    else:
        ink = Style(color=page.palette.tones.get(tone, page.palette.accent))
    direction = -1 if value < 0 else 1
    whole, half = divmod(round(2 * min(abs(value) * scale.per_unit, scale.width)), 2)
    blocks = [_BLOCK] * whole
    if half:
        blocks.append(_HALF_BLOCKS[direction])
    elif value and not whole:
        blocks.append(_SLIVERS[direction])
    for distance, block in enumerate(blocks, 1):
        canvas.put(scale.zero + direction * distance, block, ink)


def _legend(page: Page, chart: Bars) -> None:
    """Write the notes under a bar chart, and give the page its key in several lengths, to suit any width."""
    estimates = [bar.estimate for bar in chart.bars]
    has_unsure = any(each.verdict and not is_firm(each) for each in estimates)
    zero = "".join(f" · 0 is {one_line(name)}" for name, value in chart.marks if value == 0)
    if chart.dots:
        dots = "● clear result  ○ not clear"
        marks = f"{dots}  ━━ 95% interval"
        keys = [f"{marks}: the likely range", marks, "● clear  ○ not clear  ━━ 95% range", dots]
    elif has_unsure:
        marks = "├─┤ 95% interval · pale: inconclusive"
        keys = [marks + zero, marks, "├┤ 95% · ? not clear", "? not clear"]
    else:
        marks = "├─┤ 95% interval"
        keys = [marks + zero, marks]
    with_unit = [f"{chart.unit} · {key}" for key in keys] if chart.unit else []
    page.set_key(*with_unit, *keys)
    if chart.marks:
        measure = formatting.measure(estimates[0])
        page.note("◆ " + ", ".join(f"{name} {formatting.number(at, measure)}" for name, at in chart.marks))
    note = chart.note or f"{marks} · {formatting.sample(estimates)}"
    page.note(" · ".join(filter(None, (chart.axis, note))))
