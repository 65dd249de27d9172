"""The report's HTML, in the subset that Qt lays out as a browser does. All text stays text."""

from base64 import b64encode
from collections.abc import Collection, Iterable, Sequence

from nsom_gui.common.plain_text import as_html, shortened
from nsom_gui.common.theme import LIGHT

WIDTH = 660
"""Of the text, in CSS pixels."""

_NAME_SHARE = 20
_LONGEST_CELL, _LONGEST_PARAGRAPH = 600, 2000
STYLE = f"""
body {{ color: {LIGHT.text}; font-size: 12px; }}
h1 {{ font-size: 24px; margin: 0 0 2px 0; }}
h2 {{ font-size: 17px; color: {LIGHT.accent}; margin: 22px 0 6px 0; }}
h3 {{ font-size: 13px; margin: 14px 0 4px 0; }}
p {{ margin: 6px 0; }}
li {{ margin: 2px 0; }}
table {{ border-collapse: collapse; margin: 6px 0; }}
th, td {{ font-size: 11px; padding: 3px 6px; border-bottom: 1px solid {LIGHT.line}; }}
th {{ color: {LIGHT.muted}; background-color: {LIGHT.window}; vertical-align: bottom; }}
td {{ vertical-align: top; }}
.aside {{ color: {LIGHT.muted}; font-size: 11px; }}
.lead {{ font-size: 14px; font-weight: bold; margin: 14px 0 6px 0; }}
.pictures {{ margin: 10px 0 4px 0; }}
"""
_BROWSER_STYLE = f"""
html {{ color-scheme: only light; background: {LIGHT.base}; }}
body {{ font-family: system-ui, sans-serif; line-height: 1.4; overflow-wrap: break-word;
  max-width: {WIDTH}px; margin: 24px auto; padding: 0 16px; }}
td {{ font-variant-numeric: tabular-nums; }}
td[align=left] {{ overflow-wrap: anywhere; }}
img {{ max-width: 100%; height: auto; vertical-align: top; }}
h2, h3 {{ break-after: avoid; }}
tr, img {{ break-inside: avoid; }}
@media screen and (min-width: 900px) {{ body {{ zoom: 1.25; }} }}
"""
_NOTHING_FETCHED = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def web_page(title: str, body: str) -> str:
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_NOTHING_FETCHED}">\n'
        f"<title>{as_html(title)}</title>\n<style>{STYLE}{_BROWSER_STYLE}</style></head>\n"
        f"<body>\n{body}\n</body></html>\n"
    )


def heading(text: str, level: int = 2) -> str:
    return f"<h{level}>{as_html(text)}</h{level}>"


def paragraph(text: str, look: str = "") -> str:
    """`look` is "lead" or "aside"."""
    opening = f'<p class="{look}">' if look else "<p>"
    return f"{opening}{_text(text, _LONGEST_PARAGRAPH)}</p>" if text else ""


def bullets(lines: Iterable[str]) -> str:
    items = "".join(f"<li>{_text(line, _LONGEST_PARAGRAPH)}</li>" for line in lines)
    return f"<ul>{items}</ul>" if items else ""


def table(
    captions: Sequence[str], rows: Iterable[Sequence[str]], words: Collection[int] = (0,)
) -> str:
    """The columns at `words` hold text, and the others figures."""

    def cell(tag: str, at: int, text: str) -> str:
        side = "left" if at in words else "right"
        # A figure is never parted from its unit.
        text = text.replace(" ", "\N{NO-BREAK SPACE}") if tag == "td" and at not in words else text
        return f'<{tag} align="{side}">{_text(text, _LONGEST_CELL)}</{tag}>'

    def line(tag: str, texts: Sequence[str]) -> str:
        return f"<tr>{''.join(cell(tag, *each) for each in enumerate(texts))}</tr>\n"

    body = "".join(line("td", each) for each in rows)
    return f'<table width="100%"><thead>{line("th", captions)}</thead>{body}</table>' * bool(body)


def facts(pairs: Iterable[tuple[str, str]], across: int = 1) -> str:
    """Names and their values, with `across` pairs to a line."""
    share = 100 // across - _NAME_SHARE
    cells = [
        f'<td class="aside" width="{_NAME_SHARE}%">{as_html(name)}</td>'
        f'<td align="left" width="{share}%">{_text(value, _LONGEST_CELL)}</td>'
        for name, value in pairs
    ]
    cells += ["<td></td><td></td>"] * (-len(cells) % across)
    lines = ("".join(cells[at : at + across]) for at in range(0, len(cells), across))
    body = "".join(f"<tr>{each}</tr>\n" for each in lines)
    return f'<table width="100%">{body}</table>' * bool(body)


def image(png: bytes, description: str, width: int, height: int) -> str:
    source = f"data:image/png;base64,{b64encode(png).decode()}"
    words = as_html(shortened(description, _LONGEST_CELL))
    return f'<img alt="{words}" width="{width}" height="{height}" src="{source}">'


def pictures(*images: str) -> str:
    """Side by side."""
    return f'<p class="pictures">{"".join(images)}</p>'


def cut_short(shown: int, total: int, what: str, rest: str = "") -> str:
    """The line that follows a list which stops before its end."""
    line = f"This lists {shown:,} of {total:,} {what}. {rest}".strip()
    return paragraph(line, "aside") if shown < total else ""


def _text(text: str, most: int) -> str:
    if len(text) > most:
        text = f"{text[:most]}… (and {len(text) - most:,} more characters)"
    return as_html(text)
