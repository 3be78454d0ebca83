"""The speed benchmark as a bar chart in SVG, on its own white ground so that any theme suits it."""

from collections.abc import Mapping

COLOURS = {"layerprint": "#0969da", "Trivy": "#6e7781", "Syft": "#c3cad1"}
TITLE = "Seconds to scan an image from disk, without a cache (shorter is better)"
WIDTH, TOP, LEFT, LONGEST_BAR = 720, 44, 160, 430
LINE, GAP = 16, 12


def draw(seconds: Mapping[str, Mapping[str, float]]) -> str:
    """Takes each image's time for each scanner. All bars share one linear scale."""
    scale = LONGEST_BAR / max(times[name] for times in seconds.values() for name in COLOURS)
    shapes = [f'<text x="16" y="26" font-size="14" font-weight="600">{TITLE}</text>']
    y = TOP
    for image, times in seconds.items():
        shapes.append(f'<text x="16" y="{y + 11}" font-weight="600">{image}</text>')
        for name, colour in COLOURS.items():
            length, ratio = times[name] * scale, times[name] / times["layerprint"]
            label = f"{times[name]:.2f} s" + ("" if name == "layerprint" else f" ({ratio:.1f}x)")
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
    return "\n".join([head, f"<title>{TITLE}</title>", ground, *shapes, "</svg>\n"])
