"""A plot of the lab as SVG that stands alone, in a report or in a document."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape

from unseen.results.lab import Plot, Point

# Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6b6b6b")
_INK, _QUIET, _GRID = "#1b1e23", "#5f6670", "#e0e1e3"
_WIDTH, _MARGIN, _TOP = 640, 24, 66
_CHARACTER = 6.4  # the mean width of one, at 12 px
_MAX_LABEL = 34
_BAR, _GROUP_GAP, _LINES_HEIGHT = 12, 12, 220


def is_share(metric: str) -> bool:
    return metric.startswith(("accuracy", "pass@", "gap in accuracy"))


def to_svg(plot: Plot) -> str:
    legend, top = _legend(plot)
    body, bottom = (_bars if plot.kind == "bars" else _lines)(plot, top)
    height = bottom + 46
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {height}" role="img" '
        f'font-family="system-ui, Liberation Sans, sans-serif" font-size="12">'
        f"<title>{_clean(plot.title)}</title>"
        f'<rect width="{_WIDTH}" height="{height}" rx="10" fill="#fff"/>'
        f'<text x="{_MARGIN}" y="28" font-size="15" font-weight="bold" fill="{_INK}">'
        f"{_clean(plot.title[:76])}</text>{legend}{''.join(body)}</svg>\n"
    )


@dataclass(frozen=True)
class _Axis:
    ticks: list[float]
    start: float
    end: float

    def place(self, value: float) -> float:
        """An interval may run past the axis, and is cut there."""
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(self.start + min(max(share, 0), 1) * (self.end - self.start), 1)


def _ticks(low: float, high: float) -> list[float]:
    span = high - low or abs(high) or 1
    unit = 10 ** math.floor(math.log10(span / 6))
    step = next(unit * times for times in (1, 2, 5, 10) if span / (unit * times) <= 6)
    first = math.floor(low / step + 1e-9)
    return [n * step for n in range(first, max(math.ceil(high / step - 1e-9), first + 1) + 1)]


def _value_ticks(plot: Plot) -> list[float]:
    points = [point for series in plot.series for point in series.points]
    values = [v for p in points for v in (p.mean, p.low, p.high, *p.values) if v is not None]
    low, high = min(values), max(values)
    if is_share(plot.metric):
        return _ticks(min(0, *(point.mean for point in points)), min(high, 1))
    return _ticks(min(low, 0) if plot.kind == "bars" else low, high)


def _legend(plot: Plot) -> tuple[str, int]:
    parts, x, y = [], float(_MARGIN), _TOP - 16
    for n, series in enumerate(plot.series):
        width = 30 + _CHARACTER * len(series.name[:_MAX_LABEL])
        if x + width > _WIDTH:
            x, y = _MARGIN, y + 18
        parts.append(f'<rect x="{x:.0f}" y="{y - 9}" width="10" height="10" fill="{_colour(n)}"/>')
        parts.append(_text(x + 15, y, series.name, "start", _INK))
        x += width
    return "".join(parts), y + 16


def _bars(plot: Plot, top: int) -> tuple[list[str], int]:
    """Lying down, so that groups may be many and their names long."""
    groups = list(dict.fromkeys(str(p.x) for series in plot.series for p in series.points))
    left = _MARGIN + 8 + _CHARACTER * max(len(group[:_MAX_LABEL]) for group in groups)
    axis = _Axis(_value_ticks(plot), left, _WIDTH - 3 * _MARGIN)
    pitch = len(plot.series) * (_BAR + 2) + _GROUP_GAP
    bottom = top + pitch * len(groups)
    parts = [_text((axis.start + axis.end) / 2, bottom + 34, plot.metric)]
    for tick in axis.ticks:
        parts.append(_stroke(axis.place(tick), top, axis.place(tick), bottom, _GRID))
        parts.append(_text(axis.place(tick), bottom + 16, _tick(tick, plot.metric)))
    for n, group in enumerate(groups):
        parts.append(_text(left - 8, top + (n + 0.5) * pitch + 4, group, "end", _INK))
    for n, series in enumerate(plot.series):
        for point in series.points:
            y = top + groups.index(str(point.x)) * pitch + _GROUP_GAP / 2 + n * (_BAR + 2)
            parts += _bar(point, axis, y, _colour(n))
            value = f"{point.mean:.1%}" if is_share(plot.metric) else f"{point.mean:.2f}"
            parts.append(_text(_WIDTH - 16, y + 10, value, "end"))
    return parts, bottom


def _bar(point: Point, axis: _Axis, y: float, colour: str) -> Iterator[str]:
    start, end = sorted((axis.place(0), axis.place(point.mean)))
    middle = y + _BAR / 2
    yield f'<rect x="{start}" y="{y}" width="{end - start:.1f}" height="{_BAR}" fill="{colour}"/>'
    if point.low is not None and point.high is not None:
        yield _stroke(axis.place(point.low), middle, axis.place(point.high), middle, _INK)
    for x in map(axis.place, point.values):
        yield f'<circle cx="{x}" cy="{middle}" r="2.2" fill="#fff" stroke="{_INK}"/>'


def _lines(plot: Plot, top: int) -> tuple[list[str], int]:
    xs = [float(point.x) for series in plot.series for point in series.points]
    bottom = top + _LINES_HEIGHT
    across = _Axis(_ticks(min(xs), max(xs)), 72, _WIDTH - _MARGIN)
    up = _Axis(_value_ticks(plot), bottom, top)
    parts = [
        _text((across.start + across.end) / 2, bottom + 34, plot.x_label),
        f'<g transform="translate(22 {(top + bottom) / 2}) rotate(-90)">',
        _text(0, 0, plot.metric) + "</g>",
        *(_text(across.place(tick), bottom + 16, _tick(tick, "")) for tick in across.ticks),
    ]
    for tick in up.ticks:
        parts.append(_stroke(across.start, up.place(tick), across.end, up.place(tick), _GRID))
        parts.append(_text(across.start - 6, up.place(tick) + 4, _tick(tick, plot.metric), "end"))
    if plot.marker is not None:
        x = across.place(plot.marker)
        parts.append(f'<g stroke-dasharray="4 4">{_stroke(x, top, x, bottom, _INK)}</g>')
    for n, series in enumerate(plot.series):
        places = [(across.place(float(point.x)), point) for point in series.points]
        band = [f"{x},{up.place(p.low)}" for x, p in places if p.low is not None]
        band += [f"{x},{up.place(p.high)}" for x, p in places[::-1] if p.high is not None]
        line = " ".join(f"{x},{up.place(point.mean)}" for x, point in places)
        parts += [
            f'<g fill="{_colour(n)}"><polygon points="{" ".join(band)}" opacity="0.13"/>',
            f'<polyline points="{line}" fill="none" stroke="{_colour(n)}" stroke-width="2"/>',
            *(f'<circle cx="{x}" cy="{up.place(p.mean)}" r="2.5"/>' for x, p in places),
            "</g>",
        ]
    return parts, bottom


def _tick(value: float, metric: str) -> str:
    return f"{100 * value:g}%" if is_share(metric) else f"{value:g}"


def _colour(n: int) -> str:
    return _COLOURS[n % len(_COLOURS)]


def _stroke(x1: float, y1: float, x2: float, y2: float, colour: str) -> str:
    return f'<line x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}" stroke="{colour}"/>'


def _text(x: float, y: float, text: str, anchor: str = "middle", colour: str = _QUIET) -> str:
    shown = _clean(text if len(text) <= _MAX_LABEL else text[: _MAX_LABEL - 1] + "…")
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" fill="{colour}">{shown}</text>'


def _clean(text: str) -> str:
    """XML has no way to spell a control character."""
    return escape("".join(c if c.isprintable() else " " for c in text))
