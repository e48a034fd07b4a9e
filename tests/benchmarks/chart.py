"""A panel of bars for each figure, as SVG. Each has its own scale, which begins at zero."""

from html import escape

COLUMNS, WIDTH, HEIGHT = 2, 400, 112
NAMES, LONGEST, ROW = 96, 230, 23


def chart(panels, shown):
    """Each panel is a title and the products' values. The first product's bar has the colour."""
    drawn = []
    for index, (title, values) in enumerate(panels):
        left, top = 16 + index % COLUMNS * WIDTH, 28 + index // COLUMNS * HEIGHT
        drawn.append(f'<text x="{left}" y="{top}" font-weight="600">{escape(title)}</text>')
        most = max(value or 0 for value in values.values())
        for row, (name, value) in enumerate(values.items(), 1):
            y, length = top + row * ROW, max(round(LONGEST * (value or 0) / most), 1)
            colour = "#2457c5" if row == 1 else "#a9b0ba"
            drawn += [
                f'<text x="{left}" y="{y}">{escape(name)}</text>',
                f'<rect x="{left + NAMES}" y="{y - 13}" width="{length}" height="16" fill="{colour}"/>',
                f'<text x="{left + NAMES + length + 6}" y="{y}">{shown(value)}</text>',
            ]
    size = f"0 0 {COLUMNS * WIDTH + 16} {-(-len(panels) // COLUMNS) * HEIGHT + 8}"
    head = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{size}" font-family="sans-serif" font-size="14">'
    return "\n".join([head, '<rect width="100%" height="100%" rx="8" fill="#fff"/>', *drawn, "</svg>\n"])
