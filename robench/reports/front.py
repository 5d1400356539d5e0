"""The site's front page: for each data set, the systems ranked by their price under the standard protocol."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from robench.analysis.boards import Board
from robench.analysis.prices import Prices
from robench.reports.document import Block, Bullets, Command, Heading, Link, Links, Paragraph
from robench.reports.pages import data_summary, remade, threat_summary
from robench.reports.prices import price_plot, price_table
from robench.results import Section, threat_section
from robench.suites.shipped import STANDARD
from robench.suites.suite import Suite, load_suite

TITLE = "How robust are recommender systems against fake users?"
INTRODUCTION = (
    "An attacker adds fake users to a log of ratings, to push an item into real users' recommendations. A system's "
    "price is the fewest fake users that put a little-known item into {reach:.0%} more of the top-{top} lists. The "
    "strongest attack that we know bounds it from above, and for some systems a proof bounds it from below."
)
PROTOCOL = (
    "Every table on this page follows the protocol {name}, which never changes. {threat} There are {sets} targets, "
    "each attacked apart with up to {most:.0%} as many fake users as real ones. The attacker knows the training log "
    "and the system's recipe, but not its seed. A broken recommender looks robust, so a system that loses to a "
    "trivial baseline, or whose defense gives up much of its accuracy or coverage, is not ranked."
)
SUBMITTING: Sequence[Block] = (
    Heading("Install", 3),
    Paragraph("In a clone of robench, with Python 3.14 or later:"),
    Command("python3 -m venv .venv && . .venv/bin/activate && pip install ."),
    Command("robench data fetch lastfm && robench data fetch ml-100k"),
    Heading("Run your method", 3),
    Paragraph(
        "Write it as one class in one file, as docs/plugins.md shows. One command measures it under the protocol of "
        "the front page, adds its records and its suite to leaderboard/records, and rebuilds this site:"
    ),
    Command("robench leaderboard submit --recommender mine.py:Mine"),
    Command("robench leaderboard submit --defense mine.py:Mine"),
    Command("robench leaderboard submit --attack mine.py:Mine"),
    Paragraph(
        "An installed method can be given by its name. A defense or an attack is run on bpr and lightgcn, unless "
        "--recommender names others, and --dataset picks other data sets. An attack enters a table wherever it is the "
        "cheapest. Expect ten minutes to an hour for each system on one core. The command resumes if it is stopped."
    ),
    Heading("Send it in", 3),
    Paragraph(
        "Commit your file and the folder leaderboard, and open a pull request. Anyone can then check your cells:"
    ),
    Command("robench leaderboard verify --suite NAME --max-seconds 3600"),
)


@dataclass(frozen=True)
class Standard:
    """The fixed protocol, which a shipped suite defines."""

    @cached_property
    def suite(self) -> Suite:
        return load_suite(STANDARD)

    @cached_property
    def threat(self) -> Section:
        assert self.suite.price
        return threat_section(self.suite.threats[0].shown, attacked=True) | {"price": self.suite.price.model_dump()}

    def prices(self, board: Board) -> Prices | None:
        """None unless the board follows it."""
        if (board.settings["threat"], board.settings["split"]) != (self.threat, self.suite.splits[0].shown):
            return None
        sets = range(self.threat["target_sets"])
        prices = Prices(board, [(seed, at) for seed in self.suite.heading.seeds for at in sets])
        return prices if prices.records else None


def front_blocks(
    tables: Mapping[str, Prices], about: Mapping[str, str], omissions: Sequence[str], submit: str
) -> Iterator[Block]:
    """The tables come by the addresses of their boards."""
    threat = Standard().threat
    yield Paragraph(INTRODUCTION.format(**threat["price"]))
    for address, prices in tables.items():
        board = prices.board
        yield Heading(board.title, 3, address)
        yield Paragraph(f"{about.get(board.dataset, '')} {data_summary(board)}".strip())
        yield from remade(board, [price_table(prices), *price_plot(prices)])
    for prices in list(tables.values())[:1]:
        yield Heading("The protocol", 3)
        summary = threat_summary(prices.board)
        yield Paragraph(PROTOCOL.format(name=STANDARD, threat=summary, sets=len(prices.trials), **threat["price"]))
        yield Command(f"robench describe {STANDARD}")
    yield Links([Link("Install robench and submit a method", submit)])
    if omissions:
        yield from (Heading("Left out", 3), Bullets(omissions))
