"""A document's tables as LaTeX that pdflatex compiles as it is."""

from robench.reports.document import Block, Document, Heading, Paragraph, Table, TableCell, is_numeric, unfolded
from robench.text import printable

PREAMBLE = r"""\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage{lmodern,array,booktabs,longtable}
\usepackage[a4paper,landscape,margin=15mm]{geometry}
\setlength{\parindent}{0pt}
\begin{document}
\small"""
SECTIONS = {2: "section", 3: "subsection", 4: "subsubsection"}
ESCAPES = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    **{char: f"{{{char}}}" for char in "[]*"},  # after a line break they would be its options
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "±": r"$\pm$",
}
MOST_COLUMNS = 9  # a table with more is set smaller
LONGEST_LINE = 40  # a column with longer text wraps
WRAPPING_WIDTH = 0.6  # the share of the page for all such columns


def to_latex(document: Document) -> str:
    parts = [PREAMBLE, rf"{{\LARGE {_escaped(document.title)}\par}}", *map(_block, unfolded(document.blocks))]
    return "\n\n".join([*filter(None, parts), r"\end{document}"]) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading(text, level):
            return rf"\{SECTIONS[level]}*{{{_escaped(text)}}}"
        case Paragraph(text):
            return _escaped(text)
        case Table() if block.columns:
            return "\n\n".join(filter(None, [_table(block), *map(_escaped, [*block.remarks, block.note])]))
    return ""


def _table(table: Table) -> str:
    columns = table.columns
    long = [name for name, cells in columns.items() if any(len(cell.text) > LONGEST_LINE for cell in cells)]
    wrapping = rf">{{\raggedright\arraybackslash}}p{{{WRAPPING_WIDTH / max(2, len(long)):.2f}\linewidth}}"
    layout = "".join(wrapping if name in long else "lr"[is_numeric(cells)] for name, cells in columns.items())
    rows = [list(map(_escaped, columns)), *zip(*(map(_cell, cells) for cells in columns.values()), strict=True)]
    header, *body = (" & ".join(row) + r" \\" for row in rows)
    opening = [rf"\begin{{longtable}}[l]{{{layout}}}", rf"\caption{{{_escaped(table.caption)}}}\\"]
    head = [r"\toprule", header, r"\midrule"]
    lines = [*opening, *head, r"\endfirsthead", *head, r"\endhead", *body, r"\bottomrule", r"\end{longtable}"]
    if len(columns) > MOST_COLUMNS:
        lines = [r"{\scriptsize\setlength{\tabcolsep}{3pt}", *lines, "}"]
    return "\n".join(lines)


def _cell(cell: TableCell) -> str:
    text = _escaped(f"{cell.text} {cell.aside}".strip())
    return f"$-${text[1:]}" if cell.value is not None and text.startswith("-") else text


def _escaped(text: str) -> str:
    """pdflatex has glyphs for Latin-1; other characters appear as their code points."""
    escaped = "".join(ESCAPES.get(char, char if char <= "\xff" else f"(U+{ord(char):04X})") for char in printable(text))
    return escaped.replace("--", "-{}-{}")
