"""The static site: the main tables, a page for each topic, and one for each board and each method."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict

from robench import registry
from robench.analysis.boards import merge
from robench.analysis.claims import Claim
from robench.errors import InputError
from robench.files import OutputFolder
from robench.reports import front, topics
from robench.reports.certificates import certificate_blocks
from robench.reports.claims import claim_blocks
from robench.reports.detectors import detector_tables
from robench.reports.document import Block, Document, Link, Paragraph, Table, with_tables
from robench.reports.entries import read_entries
from robench.reports.methods import Described, linked, methods_on
from robench.reports.pages import board_blocks
from robench.reports.published import Published, accuracy_table, published_blocks
from robench.reports.web import SCRIPT, STYLE, asset, to_html
from robench.results import KINDS, Results
from robench.text import slugs

BUILD = "robench leaderboard build"


class Topic(NamedTuple):
    menu: str
    title: str
    introduction: str = ""


TOPICS = {
    "index": Topic("Ranking", front.TITLE),
    "attacks": Topic(
        "Attacks and defenses",
        "Which attacks are strongest at a fixed budget?",
        "Here the number of fake users is fixed, and the measure is the hit ratio: the share of the real users who "
        "have a target among their recommendations. A heading leads to all the tables of its experiment.",
    ),
    "detectors": Topic(
        "Detectors",
        "How well are fake users detected?",
        "A detector reads a log and gives each user a score, which should be higher for the fakes.",
    ),
    "certificates": Topic(
        "Certificates",
        "What holds under every attack?",
        "A certificate is a proof about one system and one log. It bounds what any attack with e fake users can do, "
        "by a floor under the lists' precision or a ceiling on a target's hit ratio.",
    ),
    "claims": Topic("The papers' claims", "Do the published claims hold?"),
    "figures": Topic("The papers' figures", "Do the published figures reproduce?"),
    "accuracy": Topic(
        "Accuracy",
        "Are the victims as accurate as the published ones?",
        "An undertrained model can look robust or fragile for no good reason. Recall@k is the share of a user's test "
        "items that are in their list of k. Ours are means over seeds, ± half of the 95% interval. robench never lists "
        "an item that the user has in the validation set, which the published programs may do, and chooses nothing on "
        "test data.",
    ),
    "methods": Topic("Methods", "The methods"),
    "experiments": Topic("All experiments", "All experiments"),
    "submit": Topic("Submit", "Install robench and submit a method"),
}


class NamedData(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    label: str
    title: str
    about: str = ""


def build_site(folder: Path) -> Path:
    """Turn ``folder/records`` into ``folder/site``, and return the index page."""
    site, pages = OutputFolder(folder / "site", "the site", uniform=True), site_pages(folder)
    site.write({name: page.encode() for name, page in pages.items()})
    site.remove_all_but(pages)
    return site.path / "index.html"


def site_pages(folder: Path) -> dict[str, str]:
    return {name: to_html(page) for name, page in site_documents(folder).items()} | {
        name: asset(name) for name in (STYLE, SCRIPT)
    }


def site_documents(folder: Path) -> dict[str, Document]:
    results = [Results.load(path) for path in sorted(folder.glob("records/*.jsonl"))]
    if not results:
        raise InputError(f"{folder / 'records'} has no records: copy a run's records.jsonl there, as SUITE.jsonl")
    published, stated = read_entries(folder, "published", Published), read_entries(folder, "claims", Claim)
    data = {each.label: each for each in read_entries(folder, "datasets", NamedData)}
    not_run = folder / "not-run.txt"
    omissions = not_run.read_text(encoding="utf-8", errors="replace").splitlines() if not_run.is_file() else []

    found = merge(results, {label: each.title for label, each in data.items()})
    found.sort(key=lambda board: [*data, board.dataset].index(board.dataset))
    offers = [each for each in registry.catalogue().offers if each.plugin == "robench" and each.kind in KINDS]
    named = {(each.kind, each.entry.name): Described(each.kind, each.entry.name) for each in offers} | methods_on(found)
    methods = sorted(set(named.values()))
    names = [
        f"{name}.html" for name in slugs([*TOPICS, *(each.slug for each in methods), *(each.title for each in found)])
    ]
    addresses = dict(zip(methods, names[len(TOPICS) :], strict=False))
    boards = dict(zip(names[-len(found) :], found, strict=True))
    standard = front.Standard()
    main = {address: prices for address, board in boards.items() if (prices := standard.prices(board))}

    about = {label: each.about for label, each in data.items()}
    index = front.front_blocks(main, about, list(filter(str.strip, omissions)), "submit.html")
    contents: dict[str, Iterable[Block]] = {
        "index": [*index, *([] if main else [topics.board_list(boards)])],
        "attacks": topics.attack_blocks(boards),
        "detectors": topics.gathered(boards, detector_tables),
        "certificates": topics.gathered(
            {at: each for at, each in boards.items() if at not in main}, certificate_blocks
        ),
        "claims": claim_blocks(stated, results),
        "figures": topics.gathered(boards, lambda board: published_blocks(board, published)),
        "accuracy": accuracy_table(boards, published),
        "methods": topics.method_list(methods),
        "experiments": [topics.board_list(boards)],
        "submit": front.SUBMITTING,
    }
    filled = {name: blocks for name, content in contents.items() if (blocks := list(content))}
    menu = [Link(TOPICS[name].menu, f"{name}.html") for name in filled]

    def page(title: str, blocks: Iterable[Block], introduction: str = "") -> Document:
        blocks = linked(with_tables(blocks, _rebuilt), named, addresses.__getitem__)
        return Document(title, [*([Paragraph(introduction)] if introduction else []), *blocks], menu)

    pages = {f"{name}.html": page(TOPICS[name].title, filled[name], TOPICS[name].introduction) for name in filled}
    pages |= {address: page(board.title, board_blocks(board)) for address, board in boards.items()}
    for method, address in addresses.items():
        blocks = [*method.blocks(), *topics.method_results(method, main, boards)]
        pages[address] = page(f"The {method.kind} {method.name}", blocks)
    return pages


def _rebuilt(table: Table) -> Table:
    return table if table.commands else replace(table, commands=[BUILD])
