"""The papers' claims, beside our measurements."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from robench.analysis.claims import Claim, Labels, finding
from robench.analysis.names import metric_name
from robench.analysis.sources import spelled
from robench.reports.cells import Row, count, number
from robench.reports.document import Block, Heading, Paragraph, Table
from robench.results import NONE, Results

READING = (
    "Each row is a claim that the first of two cells has the higher figure. Ours are means over seeds, ± half of the "
    "95% t interval, and the excess is paired by seed. Prices are means over targets. A claim holds or fails only if "
    "the interval of its excess is clear of 0. The papers have their own data, targets and code, so expect their "
    "orderings and not their values."
)


def claim_blocks(claims: Sequence[Claim], results: Sequence[Results]) -> Iterator[Block]:
    runs = {run.suite: run for run in results}
    if measured := [claim for claim in claims if claim.suite in runs]:
        yield Paragraph(READING)
    for topic, group in groupby(measured, lambda claim: claim.topic):
        alike = list(group)
        yield Heading(topic, 3)
        yield from (Paragraph(claim.published) for claim in alike if claim.published)
        for suite, of_suite in groupby(alike, lambda claim: claim.suite):
            run, commands = runs[suite], [runs[suite].command, "robench leaderboard build"]
            yield Table(run.description or suite, [_row(claim, run) for claim in of_suite], commands=commands)


def _row(claim: Claim, run: Results) -> Row:
    found, multiple = finding(claim, run), "" if claim.factor == 1 else f"{claim.factor:g} times "
    largest = max(*found.higher, *found.lower)
    style = ".0f" if claim.metric.startswith("price") else ".4f" if largest > 0.002 else ".6f"
    return {
        "Claim": f"{_named(claim.higher)} is above {multiple}{_named(claim.lower)}"
        + (f", at {100 * claim.power:g}%" if claim.power else ""),
        "Verdict": found.verdict,
        "Metric": metric_name(claim.metric),
        "First": number(found.higher, style),
        "Second": number(found.lower, style),
        "Excess": number(found.excess, f"+{style}"),
        "Trials": count(len(found.excess)),
    }


def _named(labels: Labels) -> str:
    system = labels.recommender + f" with {labels.defense}" * (labels.defense != NONE)
    system += f" ({spelled({key.partition('.')[2]: value for key, value in labels.swept.items()})})" * bool(
        labels.swept
    )
    return system if labels.attack == NONE else f"{labels.attack} on {system}"
