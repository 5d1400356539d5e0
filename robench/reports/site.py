"""The static site: a page for each board, and their index."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from robench.analysis.boards import Board, merge
from robench.analysis.claims import Claim
from robench.analysis.prices import Prices
from robench.analysis.victims import victims
from robench.errors import InputError
from robench.files import OutputFolder
from robench.reports import rankings
from robench.reports.cells import Row, count, counted
from robench.reports.claims import claim_blocks
from robench.reports.document import Block, Bullets, Command, Document, Heading, Paragraph, Table, TableCell
from robench.reports.entries import read_entries
from robench.reports.pages import board_blocks, threat_summary
from robench.reports.prices import price_table
from robench.reports.published import Published, accuracy_table
from robench.reports.web import to_html
from robench.results import Results
from robench.text import slugs

INDEX, ACCURACY, CLAIMS = "index.html", "accuracy.html", "claims.html"
TITLE = "How robust are recommender systems against fake users?"
INTRODUCTION = (
    "Attacks inject fake users into a log of ratings, defenses try to undo the harm, and certifiers bound the harm "
    "that any attack can do. Each board holds one data set under one threat model, with intervals over seeds and "
    "accuracy beside every figure of robustness."
)
ACCURACY_TITLE = "Are the victims as accurate as the published ones?"
ACCURACY_INTRODUCTION = (
    "An undertrained model can look robust or fragile for no good reason. Recall@k is the share of a user's test items "
    "that are in their list of k. Ours are means over seeds, ± half of the 95% interval. robench never lists an item "
    "that the user has in the validation set, which the published programs may do, and chooses nothing on test data."
)
CLAIMS_TITLE = "Do the published claims hold?"
GLOSSARY = (
    "HR@10 is the share of the real users who have a target among their ten recommendations.",
    "An attack's lift is the rise in HR@10 over the undefended clean run with the same seed. Larger is stronger.",
    "A defense's worst case is its distance from that same run under the attack that hurts it most. Smaller is better, "
    "and burying the targets counts against it as much as promoting them.",
    "Clean shift and accuracy cost are what a defense does to the hit ratio and to the accuracy when nobody attacks.",
    "Entries that the paired 95% intervals cannot separate share a rank, marked =. Beats counts those that an entry is "
    "clear of.",
    "A broken recommender looks robust, so one that loses to a trivial baseline is flagged and not ranked.",
)


def build_site(folder: Path) -> Path:
    """Turn ``folder/records`` into ``folder/site``, and return the index page."""
    site, pages = OutputFolder(folder / "site", "the site", uniform=True), site_pages(folder)
    site.write({name: page.encode() for name, page in pages.items()})
    site.remove_all_but(pages)
    return site.path / INDEX


def site_pages(folder: Path) -> dict[str, str]:
    results = [Results.load(path) for path in sorted(folder.glob("records/*.jsonl"))]
    if not results:
        raise InputError(f"{folder / 'records'} has no records: copy a run's records.jsonl there, as SUITE.jsonl")
    published = [figure for path in sorted(folder.glob("published*.yaml")) for figure in read_entries(path, Published)]
    stated = [claim for path in sorted(folder.glob("claims*.yaml")) for claim in read_entries(path, Claim)]
    not_run = folder / "not-run.txt"
    omissions = not_run.read_text(encoding="utf-8", errors="replace").splitlines() if not_run.is_file() else []
    found = merge(results)
    names = slugs([*(Path(page).stem for page in (INDEX, ACCURACY, CLAIMS)), *(board.title for board in found)])[3:]
    boards = {f"{name}.html": board for name, board in zip(names, found, strict=True)}
    index, documents = list(_index(boards, results, list(filter(str.strip, omissions)))), {}
    if accuracy := list(accuracy_table(boards, published)):
        index.insert(1, Heading(ACCURACY_TITLE, 3, ACCURACY))
        documents[ACCURACY] = Document(ACCURACY_TITLE, [Paragraph(ACCURACY_INTRODUCTION), *accuracy], home=INDEX)
    if claims := list(claim_blocks(stated, results)):
        index.insert(1, Heading(CLAIMS_TITLE, 3, CLAIMS))
        documents[CLAIMS] = Document(CLAIMS_TITLE, claims, home=INDEX)
    documents[INDEX] = Document(TITLE, index)
    for name, board in boards.items():
        documents[name] = Document(board.title, list(board_blocks(board, published)), home=INDEX)
    return {name: to_html(document) for name, document in documents.items()}


def _index(boards: dict[str, Board], results: Sequence[Results], omissions: Sequence[str]) -> Iterator[Block]:
    yield Paragraph(INTRODUCTION)
    for link, board in boards.items():
        if board.prices:
            yield from (Heading(board.title, 3, link), Paragraph(threat_summary(board)), price_table(Prices(board)))
    yield Heading("Boards", 3)
    largest_first = dict(sorted(boards.items(), key=lambda item: -len(item[1].cells)))
    rows = [_summary(board, link) for link, board in largest_first.items()]
    yield Table(f"{counted(len(boards), 'board')} from {counted(len(results), 'suite')}", rows)
    at_fixed_budgets = {link: board for link, board in largest_first.items() if not board.prices}
    for dataset in dict.fromkeys(board.dataset for board in at_fixed_budgets.values()):
        link = next(link for link, board in at_fixed_budgets.items() if board.dataset == dataset)
        yield from _headlines(boards[link], link)
    yield Heading("How to read a board", 3)
    yield Bullets(GLOSSARY)
    if omissions:
        yield Heading("Not run", 3)
        yield Bullets(omissions)
    yield Heading("Reproduce", 3)
    suites: list[Row] = [
        {"Suite": run.suite, "Command": run.command, "Cells": count(len(run.records)), "About": run.description}
        for run in results
    ]
    yield Table("The suites behind the boards", suites)
    yield Paragraph("To add an entry, copy your run's records.jsonl to leaderboard/records/ and rebuild this site:")
    yield Command("robench leaderboard build")


def _summary(board: Board, link: str) -> Row:
    sizes: Row = {f"{kind.title()}s": count(len(names)) for kind, names in board.methods.items()}
    return {"Board": TableCell(board.title, link=link)} | sizes | {"Seeds": count(len(board.seeds))}


def _headlines(board: Board, link: str) -> Iterator[Block]:
    """The first rankings of a board's most studied recommender, unless it is flagged."""
    for victim in [victim for victim in victims(board) if victim.attacks and not victim.flag][:1]:
        yield Heading(board.title, 3, link)
        yield Paragraph(threat_summary(board))
        yield from (rankings.attack_table(victim, comparison) for comparison in victim.attack_comparisons[:1])
        yield from (rankings.defense_table(victim, comparison) for comparison in victim.defense_comparisons[:1])
