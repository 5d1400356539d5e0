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
    "†": r"\dag{}",
}
SMALLER = r"\scriptsize\setlength{\tabcolsep}{3pt}"
MOST_FLOATING_ROWS = 30  # a longer table breaks across pages
MOST_COLUMNS = 9  # a table with more is set smaller
LONGEST_LINE = 40  # a column with longer text wraps
WRAPPING_WIDTH = 0.6  # the share of the page for all such columns


def to_latex(document: Document) -> str:
    """A document of one table has it as a float, ready to be copied into a paper."""
    match document.blocks:
        case [Table() as table] if 0 < len(table.cells) <= MOST_FLOATING_ROWS:
            parts = [PREAMBLE, _float(table)]
        case blocks:
            parts = [PREAMBLE, rf"{{\LARGE {_escaped(document.title)}\par}}", *map(_block, unfolded(blocks))]
    return "\n\n".join([*filter(None, parts), r"\end{document}"]) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading(text, level):
            return rf"\{SECTIONS[level]}*{{{_escaped(text)}}}"
        case Paragraph(text):
            return _escaped(text)
        case Table() if block.columns:
            return "\n\n".join(filter(None, [_escaped(block.lead), _table(block), *map(_escaped, _notes(block))]))
    return ""


def _notes(table: Table) -> list[str]:
    return [*(f"{remark}." for remark in table.remarks), table.note]


def _float(table: Table) -> str:
    layout, head, body = _grid(table)
    caption = _escaped(" ".join([f"{table.caption}.", *_notes(table)]).strip())
    size = [SMALLER] * (len(table.columns) > MOST_COLUMNS)
    grid = [rf"\begin{{tabular}}{{{layout}}}", *head, *body, r"\bottomrule", r"\end{tabular}"]
    return "\n".join([r"\begin{table}", r"\centering", rf"\caption{{{caption}}}", *size, *grid, r"\end{table}"])


def _table(table: Table) -> str:
    layout, head, body = _grid(table)
    opening = [rf"\begin{{longtable}}[l]{{{layout}}}", rf"\caption{{{_escaped(table.caption)}}}\\"]
    lines = [*opening, *head, r"\endfirsthead", *head, r"\endhead", *body, r"\bottomrule", r"\end{longtable}"]
    return "\n".join(["{" + SMALLER, *lines, "}"] if len(table.columns) > MOST_COLUMNS else lines)


def _grid(table: Table) -> tuple[str, list[str], list[str]]:
    """The columns' layout, and the lines of the head and of the body."""
    columns = table.columns
    long = [name for name, cells in columns.items() if any(len(cell.text) > LONGEST_LINE for cell in cells)]
    wrapping = rf">{{\raggedright\arraybackslash}}p{{{WRAPPING_WIDTH / max(2, len(long)):.2f}\linewidth}}"
    layout = "".join(wrapping if name in long else "lr"[is_numeric(cells)] for name, cells in columns.items())
    rows = [list(map(_escaped, columns)), *zip(*(map(_cell, cells) for cells in columns.values()), strict=True)]
    header, *body = (" & ".join(row) + r" \\" for row in rows)
    return layout, [r"\toprule", header, r"\midrule"], body


def _cell(cell: TableCell) -> str:
    text = _escaped(cell.text)
    text = f"$-${text[1:]}" if cell.value is not None and text.startswith("-") else text
    mark = cell.mark and rf"\textsuperscript{{{_escaped(cell.mark)}}}"
    return ((rf"\textbf{{{text}}}" if cell.bold else text) + f"{mark} {_escaped(cell.aside)}").strip()


def _escaped(text: str) -> str:
    """pdflatex has glyphs for Latin-1; other characters appear as their code points."""
    escaped = "".join(ESCAPES.get(char, char if char <= "\xff" else f"(U+{ord(char):04X})") for char in printable(text))
    return escaped.replace("--", "-{}-{}")
