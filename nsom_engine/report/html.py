"""A report as one web page. Its text is in the part of HTML that Qt lays out as a browser does."""

from collections.abc import Sequence
from html import escape

from nsom_engine.report.blocks import (
    WIDTH,
    Block,
    Bullets,
    Facts,
    FigureRow,
    Heading,
    Paragraph,
    Report,
    Table,
)
from nsom_engine.report.svg import LINE, MUTED, TEXT

_NAME_SHARE = 20
_LONGEST_CELL, _LONGEST_PARAGRAPH = 600, 2000
STYLE = f"""
body {{ color: {TEXT}; font-size: 12px; }}
h1 {{ font-size: 24px; margin: 0 0 2px 0; }}
h2 {{ font-size: 17px; color: #0069aa; margin: 22px 0 6px 0; }}
h3 {{ font-size: 13px; margin: 14px 0 4px 0; }}
p {{ margin: 6px 0; }}
li {{ margin: 2px 0; }}
table {{ border-collapse: collapse; margin: 6px 0; }}
th, td {{ font-size: 11px; padding: 3px 6px; border-bottom: 1px solid {LINE}; }}
th {{ color: {MUTED}; background-color: #f3f4f6; vertical-align: bottom; }}
td {{ vertical-align: top; }}
.aside {{ color: {MUTED}; font-size: 11px; }}
.lead {{ font-size: 14px; font-weight: bold; margin: 14px 0 6px 0; }}
"""
_BROWSER_STYLE = f"""
html {{ color-scheme: only light; background: white; }}
body {{ font-family: system-ui, sans-serif; line-height: 1.4; overflow-wrap: break-word;
  max-width: {WIDTH}px; margin: 24px auto; padding: 0 16px; }}
td {{ font-variant-numeric: tabular-nums; }}
td[align=left] {{ overflow-wrap: anywhere; }}
figure {{ margin: 10px 0 4px 0; }}
svg {{ max-width: 100%; height: auto; vertical-align: top; }}
h2, h3 {{ break-after: avoid; }}
tr, svg {{ break-inside: avoid; }}
@media screen and (min-width: 900px) {{ body {{ zoom: 1.25; }} }}
"""
_NOTHING_FETCHED = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def web_page(report: Report) -> str:
    body = "\n".join(filter(None, map(html_of, report.blocks)))
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_NOTHING_FETCHED}">\n'
        f"<title>{escape(report.title)}</title>\n<style>{STYLE}{_BROWSER_STYLE}</style></head>\n"
        f"<body>\n{body}\n</body></html>\n"
    )


def html_of(block: Block) -> str:
    """Empty for a list or a table with nothing in it."""
    match block:
        case Heading(text, level):
            return f"<h{level}>{_text(text)}</h{level}>"
        case Paragraph(text, look):
            opening = f'<p class="{look}">' if look else "<p>"
            return f"{opening}{_text(text, _LONGEST_PARAGRAPH)}</p>"
        case Bullets(lines):
            items = "".join(f"<li>{_text(line, _LONGEST_PARAGRAPH)}</li>" for line in lines)
            return f"<ul>{items}</ul>" if items else ""
        case Table():
            return _table(block) if block.rows else ""
        case Facts():
            return _facts(block) if block.pairs else ""
        case FigureRow(figures):
            return f"<figure>{''.join(each.svg for each in figures)}</figure>"


def _table(table: Table) -> str:
    def cell(tag: str, at: int, text: str) -> str:
        is_text = at in table.text_columns
        # A number is never parted from its unit.
        text = text.replace(" ", "\N{NO-BREAK SPACE}") if tag == "td" and not is_text else text
        return f'<{tag} align="{"left" if is_text else "right"}">{_text(text)}</{tag}>'

    def line(tag: str, texts: Sequence[str]) -> str:
        return f"<tr>{''.join(cell(tag, *each) for each in enumerate(texts))}</tr>\n"

    body = "".join(line("td", each) for each in table.rows)
    return f'<table width="100%"><thead>{line("th", table.captions)}</thead>{body}</table>'


def _facts(facts: Facts) -> str:
    across = facts.across
    cells = [
        f'<td class="aside" width="{_NAME_SHARE}%">{_text(name)}</td>'
        f'<td align="left" width="{100 // across - _NAME_SHARE}%">{_text(value)}</td>'
        for name, value in facts.pairs
    ]
    cells += ["<td></td><td></td>"] * (-len(cells) % across)
    lines = ("".join(cells[at : at + across]) for at in range(0, len(cells), across))
    body = "".join(f"<tr>{each}</tr>\n" for each in lines)
    return f'<table width="100%">{body}</table>'


def _text(text: str, most: int = _LONGEST_CELL) -> str:
    if len(text) > most:
        text = f"{text[:most]}… (and {len(text) - most:,} more characters)"
    return escape(text).replace("\n", "<br>")
