"""An audit's three answers, in plain words and in the user's own ids."""

from collections.abc import Iterator
from typing import NamedTuple

from robench.audit import details
from robench.audit.details import share
from robench.audit.findings import ACCURACY, COVERAGE, Findings, Item, Tested
from robench.audit.plan import PRICE, TOP
from robench.audit.runner import Runner
from robench.reports.cells import counted, listed
from robench.reports.document import Block, Bullets, Document, Folded, Heading, Paragraph
from robench.scan import report as scan_report
from robench.scan.campaigns import Scan

SHOWN = 3  # campaigns and items on the first screen


class Audit(NamedTuple):
    scan: Scan
    findings: Findings
    run: Runner


def audit_report(audit: Audit) -> Document:
    scan, findings, run = audit
    answers = {
        "Am I being attacked?": scan_report.verdict(scan, SHOWN),
        "What would an attack cost?": _cost(findings),
        "What should I do?": [Bullets(list(_advice(scan, findings)))],
    }
    folded = {
        "The accounts, items and days": scan_report.details(scan),
        "The price of each item": details.prices(findings, scan.dataset),
        "The defenses, and how to apply one": details.defenses(findings, run),
        "Going further": details.next_steps(run),
    }
    blocks = [
        *_cautions(findings, run),
        *(block for question, answer in answers.items() for block in (Heading(question, 3), *answer)),
        *(Folded(title, list(content)) for title, content in folded.items()),
        scan_report.how_read(scan),
    ]
    return Document(f"Audit of {run.source['label']}", blocks, has_contents=False)


def _cautions(findings: Findings, run: Runner) -> Iterator[Block]:
    clean, models = findings.clean, [each for each in findings.models if each.metrics]
    judged = models or [clean] * bool(clean.metrics)
    if judged and all(each.metrics[ACCURACY] <= each.baseline[ACCURACY] for each in judged):
        subject = "No model that was tried beats" if models else f"{clean.recommender} does not beat"
        text = f"{subject} a list of the most popular items on this log, so the prices below say little."
        yield Paragraph(text, warning=True)
    if run.failures:
        yield Paragraph(f"Part of the audit failed: {'; '.join(sorted(run.failures))}", warning=True)


def _cost(findings: Findings) -> Iterator[Block]:
    chosen = f", the most accurate of {len(findings.models)} quick models on your log," * bool(findings.models)
    yield Paragraph(
        f"Under {findings.clean.recommender}{chosen} the strongest attack that we know needs the fake accounts "
        f"below to put an item into {share(PRICE.reach)} more of your users' top-{TOP} lists. A better one may need "
        "fewer."
    )
    items = sorted(findings.items, key=lambda item: (not item.is_reached, item.price.fake_users))
    more = [f"The other {len(items) - SHOWN} cost no less, or have no price."] * (len(items) > SHOWN)
    yield Bullets(
        [
            *(
                f"Item {item.id}, with {counted(item.ratings, 'user')}: {details.price_of(item)}."
                for item in items[:SHOWN]
            ),
            *more,
        ]
    )


def _advice(scan: Scan, findings: Findings) -> Iterator[str]:
    if scan.campaigns:
        yield "Look at the flagged accounts in accounts.csv. If they are fake, train on cleaned.csv, which omits them."
    yield _defense(findings)
    if bounded := [item for item in findings.items if item.floor and item.floor > 1][:SHOWN]:
        yield _guarantee(bounded)
    elif any(item.floor for item in findings.items):
        yield "No guarantee can be given: even with shortlist, a proof cannot rule out that one account is enough."


def _defense(findings: Findings) -> str:
    if not (item := findings.defended):
        return "No defense was tested, since no attack reached the goal."
    tested = [each for each in findings.defenses if not each.problem]
    attack = f"{counted(findings.defenses[0].attacked.fake_users, 'fake account')} pushing item {item.id}"
    if best := findings.advised:
        return (
            f"Use {best.name}. With it, {attack}, twice its price, gained only {share(max(best.gain, 0))} of the "
            f"lists. {_costs(best)} The details show how to apply it."
        )
    if not tested:
        return "No defense could be tested."
    fell, costly = (listed(each.name for each in tested if each.holds == held) for held in (False, True))
    through = f" Twice the price, {attack}, got through {fell}." * bool(fell)
    spoiled = f" What held, {costly}, gave up much of the accuracy or the coverage." * bool(costly)
    return f"No defense that was tested is worth advising.{through}{spoiled}"


def _costs(defense: Tested) -> str:
    accuracy, coverage = (share(max(defense.cost(metric), 0)) for metric in (ACCURACY, COVERAGE))
    ratings = share(defense.dropped)
    return f"It costs {accuracy} of the accuracy, {coverage} of the coverage and {ratings} of your users' ratings."


def _guarantee(items: list[Item]) -> str:
    floors = " and ".join(f"{counted(item.floor or 0, 'account')} for item {item.id}" for item in items)
    return f"With shortlist it is proved, for the tested log, that any such attack needs at least {floors}."
