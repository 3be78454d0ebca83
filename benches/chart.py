"""The README's bar charts, in SVG, on their own white ground so that any theme suits them."""

from collections.abc import Mapping

from scripts.paths import ROOT

COLOURS = {"layerprint": "#0969da", "Trivy": "#6e7781", "Syft": "#c3cad1"}
WIDTH, TOP, LEFT, LONGEST_BAR = 720, 44, 310, 300
LINE, GAP = 16, 12

# A length, on a linear scale that all bars share, and a label.
Bar = tuple[float, str]


def publish(page: str, title: str, groups: Mapping[str, Mapping[str, Bar]]) -> None:
    """Draws each group's bar for each scanner, into the SVG beside a benchmark's page."""
    scale = LONGEST_BAR / max(bars[name][0] for bars in groups.values() for name in COLOURS)
    shapes = [f'<text x="16" y="26" font-size="14" font-weight="600">{title}</text>']
    y = TOP
    for group, bars in groups.items():
        shapes.append(f'<text x="16" y="{y + 11}" font-weight="600">{group}</text>')
        for name, colour in COLOURS.items():
            length, label = bars[name][0] * scale, bars[name][1]
            shapes += [
                f'<text x="{LEFT - 8}" y="{y + 11}" text-anchor="end">{name}</text>',
                f'<rect x="{LEFT}" y="{y}" width="{length:.1f}" height="13" fill="{colour}"/>',
                f'<text x="{LEFT + length + 6:.1f}" y="{y + 11}">{label}</text>',
            ]
            y += LINE
        y += GAP
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" viewBox="0 0 {WIDTH} {y}"'
        ' font-family="system-ui, sans-serif" font-size="12" fill="#1f2328" role="img">'
    )
    ground = f'<rect width="{WIDTH}" height="{y}" rx="6" fill="#fff"/>'
    svg = "\n".join([head, f"<title>{title}</title>", ground, *shapes, "</svg>\n"])
    (ROOT / "docs/benchmarks" / f"{page}.svg").write_text(svg)
