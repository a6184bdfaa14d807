"""The headline rows as an SVG of bar charts."""

from collections.abc import Iterator
from html import escape

from contenders import CONTENDERS
from results import Result
from tables import number

_COLOURS = {"variant": "#7fa8d9", "postern": "#1a7f5a", "rival": "#c4703a", "reference": "#9aa0a6"}
_PANEL_WIDTH, _PANEL_HEIGHT, _NAME_WIDTH, _LONGEST_BAR, _LINE = 440, 180, 125, 250, 22


def _panel(result: Result) -> Iterator[str]:
    title = f"{result.row.title.replace('`', '')}, {result.units[0]}"
    yield f'<text x="16" y="28" font-weight="bold">{escape(title)}</text>'
    names = sorted((name for name in result.samples if not name.startswith("postern-")), key=result.median)
    for place, name in enumerate(names):
        top, width = 40 + place * _LINE, max(1, round(_LONGEST_BAR * result.median(name) / result.median(names[-1])))
        colour = _COLOURS[CONTENDERS[name].kind]
        yield f'<text x="{_NAME_WIDTH - 6}" y="{top + 13}" text-anchor="end">{name}</text>'
        yield f'<rect x="{_NAME_WIDTH}" y="{top}" width="{width}" height="16" fill="{colour}"/>'
        yield f'<text x="{_NAME_WIDTH + width + 6}" y="{top + 13}">{number(result.median(name))}</text>'


def draw(results: list[Result]) -> str:
    charted = [result for result in results if result.row.charted and result.samples]
    width, height = 2 * _PANEL_WIDTH, (len(charted) + 1) // 2 * _PANEL_HEIGHT + 36
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif"'
        ' font-size="13" fill="#202124">',
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    for place, result in enumerate(charted):
        corner = f"{place % 2 * _PANEL_WIDTH} {place // 2 * _PANEL_HEIGHT}"
        lines += [f'<g transform="translate({corner})">', *_panel(result), "</g>"]
    note = "Less is better. Grey bars are ceilings: they have no policy, masking or log."
    return "\n".join([*lines, f'<text x="16" y="{height - 14}">{note}</text>', "</svg>", ""])
