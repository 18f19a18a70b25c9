"""Plots as SVG. They take the colour of the text around them, and are black on their own."""

import math
from collections.abc import Iterable, Mapping, Sequence
from html import escape

from pytest_methodgen.reports.aggregate import Summary
from pytest_methodgen.reports.comparisons import Comparison
from pytest_methodgen.reports.values import title_of

_CHARACTER = 6.8
_ROW = 28
_WIDTH = 420
_SHOWN = "#2f7ed8"
_SERIES = ("#2f7ed8", "#d9730d", "#1f9d6b", "#a25ddc", "#d1477a", "#8a8f98")


def difference_plot(comparisons: Sequence[Comparison], *, tested: bool = True, subject: str = "") -> str:
    """Draw a row for each difference, with its interval. If `tested`, a significant one is filled and coloured."""
    labels = [one.label if tested else f"{one.mode} ({one.method_count})" for one in comparisons]
    return _interval_plot(labels, comparisons, tested=tested, subject=subject)


def forest_plot(rows: Sequence[tuple[str, Comparison]]) -> str:
    """Draw one paired difference in each project, and in the last row the pooled one."""
    labels = [f"{name} ({one.method_count})" for name, one in rows]
    return _interval_plot(labels, [one for _, one in rows], tested=True, has_total=True)


def _interval_plot(
    labels: Sequence[str],
    comparisons: Sequence[Comparison],
    *,
    tested: bool,
    has_total: bool = False,
    subject: str = "",
) -> str:
    left, bottom = max(map(len, labels), default=0) * _CHARACTER + 24, len(labels) * _ROW + 10
    scale = comparisons[0].scale if comparisons else 100
    reach = max([0.01, *(abs(end) for one in comparisons for end in one.interval)])
    size: float = 10 ** max(math.ceil(math.log10(reach)), 0)
    step = next(step * size for step in (0.01, 0.02, 0.05, 0.1, 0.25) if reach <= 4 * step * size)
    steps = math.ceil(reach / step - 1e-9)

    def x(value: float) -> float:
        return left + (value / (steps * step) + 1) * _WIDTH / 2

    parts = []
    for tick in range(-steps, steps + 1):
        parts.append(_line(x(tick * step), 4, x(tick * step), bottom, opacity=0.12 if tick else 0.6))
        parts.append(_text(x(tick * step), bottom + 16, f"{tick * step * scale:+.4g}" if tick else "0", "middle"))
    for row, (label, one) in enumerate(zip(labels, comparisons, strict=True)):
        y, is_significant = row * _ROW + 20, tested and one.is_significant
        colour = _SHOWN if is_significant else "currentColor"
        parts += [
            _text(left - 16, y + 4, label, "end"),
            _line(
                x(one.interval[0]),
                y,
                x(one.interval[1]),
                y,
                colour=colour,
                width=2,
                opacity=1 if is_significant else 0.5,
            ),
            _dot(x(one.difference), y, colour, filled=is_significant or not tested),
            _text(left + _WIDTH + 56, y + 4, one.difference_text, "end"),
        ]
    if has_total:
        parts.append(_line(0, bottom - _ROW - 4, left + _WIDTH + 64, bottom - _ROW - 4, opacity=0.3))
    unit = ", in points" if scale == 100 else ""
    caption = f"Difference in {title_of(comparisons[0].metric)}{unit}" if comparisons else "Nothing to compare"
    parts.append(_text(left + _WIDTH / 2, bottom + 36, caption, "middle"))
    return _svg(left + _WIDTH + 64, bottom + 44, caption, parts, subject)


def rate_plot(summary: Summary, subject: str = "") -> str:
    """Draw each mode's main score with its interval, or pass@k against k where there are several generations."""
    curves = {m.label(name): [rate.mean for rate in m.pass_at_k.values()] for name, m in summary.modes.items()}
    if any(len(curve) > 1 for curve in curves.values()):
        return _curve_plot({name: curve for name, curve in curves.items() if curve}, "pass@k", "k", 1, subject)
    rates = {mode.label(name): rate for name, mode in summary.modes.items() if (rate := mode.metrics[summary.metric])}
    left, bottom = max(map(len, rates), default=0) * _CHARACTER + 24, len(rates) * _ROW + 10
    parts = []
    for share in (0, 0.25, 0.5, 0.75, 1):
        x = left + share * _WIDTH
        parts += [_line(x, 4, x, bottom, opacity=0.12), _text(x, bottom + 16, f"{share:.0%}", "middle")]
    for row, (name, rate) in enumerate(rates.items()):
        y, (low, high) = row * _ROW + 20, rate.interval or (rate.mean, rate.mean)
        parts += [
            _text(left - 16, y + 4, name, "end"),
            _line(left + low * _WIDTH, y, left + high * _WIDTH, y, colour=_SHOWN, width=2, opacity=1),
            _dot(left + rate.mean * _WIDTH, y, _SHOWN, filled=True),
            _text(left + _WIDTH + 64, y + 4, f"{rate.mean:.1%}", "end"),
        ]
    caption = f"{title_of(summary.metric)}, with 95% intervals"
    parts.append(_text(left + _WIDTH / 2, bottom + 36, caption, "middle"))
    return _svg(left + _WIDTH + 72, bottom + 44, caption, parts, subject)


def cost_plot(summary: Summary) -> str | None:
    """Draw each mode's main score against its mean cost, or against its tokens if a mode has no price."""
    modes = {
        m.label(name): (m.usage, rate)
        for name, m in summary.modes.items()
        if m.usage and (rate := m.metrics[summary.metric])
    }
    is_priced = all(usage.cost for usage, _ in modes.values())
    tokens = {name: (usage.input_tokens or 0) + (usage.output_tokens or 0) for name, (usage, _) in modes.items()}
    costs = {name: cost for name, (one, _) in modes.items() if (cost := one.cost if is_priced else tokens[name])}
    if not costs:
        return None
    # Agents cost a hundred times what one request does, so the axis is logarithmic.
    low, high = math.floor(math.log10(min(costs.values()))), math.floor(math.log10(max(costs.values()))) + 1

    def place(cost: float, rate: float) -> tuple[float, float]:
        return 64 + (math.log10(cost) - low) / (high - low) * 340, 190 - rate * 176

    parts = []
    for share in (0, 0.25, 0.5, 0.75, 1):
        y = place(1, share)[1]
        parts += [_line(56, y, 412, y, opacity=0.12), _text(50, y + 4, f"{share:.0%}", "end")]
    for power in range(low, high + 1):
        parts.append(_text(place(10.0**power, 0)[0], 210, f"{10.0**power:,.{max(-power, 0)}f}", "middle"))
    for at, (name, cost) in enumerate(costs.items()):
        colour, rate = _SERIES[at % len(_SERIES)], modes[name][1]
        ends = [end for share in rate.interval or (rate.mean, rate.mean) for end in place(cost, share)]
        parts += [_line(*ends, colour=colour, width=2, opacity=0.5), _dot(*place(cost, rate.mean), colour, filled=True)]
        parts += [_dot(440, 18 + at * 22, colour, filled=True), _text(452, 22 + at * 22, name, "start")]
    axis = f"{'Cost' if is_priced else 'Tokens'} per generation"
    parts.append(_text(234, 230, axis, "middle"))
    size = 462 + max(map(len, costs)) * _CHARACTER, max(238, len(costs) * 22 + 16)
    return _svg(*size, f"{title_of(summary.metric)} against {axis.lower()}", parts)


def round_plot(curves: Mapping[str, Sequence[float]]) -> str:
    return _curve_plot(curves, "pass@1 by round", "Round", 0)


def _curve_plot(curves: Mapping[str, Sequence[float]], title: str, axis: str, first: int, subject: str = "") -> str:
    rounds = max(map(len, curves.values()))
    top = max(math.ceil(max(rate for curve in curves.values() for rate in curve) * 5 - 1e-9), 1) / 5

    def place(number: int, rate: float) -> tuple[float, float]:
        return 56 + number / max(rounds - 1, 1) * 340, 190 - rate / top * 176

    parts = [_text(place(n, 0)[0], 210, str(n + first), "middle") for n in range(0, rounds, rounds // 12 + 1)]
    for rate in (top * quarter / 4 for quarter in range(5)):
        y = place(0, rate)[1]
        parts += [_line(48, y, 404, y, opacity=0.12), _text(42, y + 4, f"{rate:.0%}", "end")]
    for at, (name, curve) in enumerate(curves.items()):
        colour, places = _SERIES[at % len(_SERIES)], [place(*pair) for pair in enumerate(curve)]
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in places)
        # Dashes of different lengths keep curves that coincide apart.
        stroke = f'stroke="{colour}" stroke-width="2" stroke-dasharray="{12 - at % 4 * 3} {at % 4 * 3}"'
        parts.append(f'<polyline points="{path}" fill="none" {stroke}/>')
        parts += [_dot(x, y, colour, filled=True, radius=3) for x, y in places]
        parts += [_dot(428, 18 + at * 22, colour, filled=True), _text(440, 22 + at * 22, name, "start")]
    parts.append(_text(226, 230, axis, "middle"))
    return _svg(450 + max(map(len, curves)) * _CHARACTER, max(238, len(curves) * 22 + 16), title, parts, subject)


def _svg(width: float, height: float, title: str, parts: Iterable[str], subject: str = "") -> str:
    size = f'width="{width:.0f}" height="{height:.0f}" viewBox="0 0 {width:.0f} {height:.0f}"'
    font = 'font-family="Helvetica, Arial, sans-serif" font-size="13"'
    start = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font} role="img" aria-label="{escape(title)}">'
    description = f"<desc>{escape(subject)}</desc>" if subject else ""
    return f"{start}{description}{''.join(parts)}</svg>\n"


def _text(x: float, y: float, text: str, anchor: str) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" fill="currentColor">{escape(text)}</text>'


def _line(
    x1: float, y1: float, x2: float, y2: float, *, opacity: float, colour: str = "currentColor", width: int = 1
) -> str:
    ends = f'x1="{x1:.1f}" y1="{y1:.1f}" x2="{x2:.1f}" y2="{y2:.1f}"'
    return f'<line {ends} stroke="{colour}" stroke-width="{width}" opacity="{opacity}"/>'


def _dot(x: float, y: float, colour: str, *, filled: bool, radius: float = 4.5) -> str:
    paint = f'stroke="{colour}" stroke-width="1.5" fill="{colour if filled else "white"}"'
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius}" {paint} class="{"" if filled else "hollow"}"/>'
