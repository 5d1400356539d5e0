"""An audit's findings in words and tables, in the user's own ids."""

import shlex
from collections.abc import Iterator
from statistics import fmean

from robench.analysis.boards import merge
from robench.analysis.comparisons import Comparison
from robench.analysis.names import metric_name
from robench.analysis.victims import Victim, victims
from robench.audit.findings import HIT_RATIO, Findings
from robench.audit.plan import TOP
from robench.reports.cells import Row, count, counted, figure
from robench.reports.document import (
    Block,
    Bullets,
    Command,
    Document,
    Folded,
    Heading,
    Paragraph,
    Plot,
    Series,
    Table,
    TableCell,
)
from robench.reports.rankings import defense_table
from robench.results import NONE, Results
from robench.scan.campaigns import Scan
from robench.scan.report import details, how_read, verdict

PUSHED = 0.1  # an item counts as pushed once this share of the lists is gained


def audit_report(findings: Findings, scan: Scan, title: str) -> Document:
    sections = {
        "Am I being attacked?": [*verdict(scan), Folded("Accounts, items and days", list(details(scan)))],
        "How many fake accounts it takes": _attacks(findings),
        "Which defense helps": _defenses(findings),
        "What can be certified": _certificates(findings),
        "Going further": [*_next_steps(findings), how_read(scan)],
    }
    blocks = [block for heading, section in sections.items() for block in (Heading(heading), *section)]
    return Document(f"Audit of {title}", blocks)


def _attacks(findings: Findings) -> Iterator[Block]:
    plan = findings.plan
    yield Paragraph(
        f"We trained {plan.recommender} on 70% of your log and added fake accounts of {plan.profile_size} "
        f"ratings each. The figures are the share of top-{TOP} lists that show the item, among the users who have not "
        "rated it, under the stronger of a simple and an optimised attack. They come from one split, so read them as "
        "orders of magnitude. Your own recommender may differ."
    )
    if flag := _victim(findings.attacks).flag:
        yield Paragraph(f"These figures say little, since {flag}. Try another --recommender.", warning=True)
    verdicts, rows, curves = [], [], []
    for band, target in plan.targets.items():
        if 0 not in (reach := findings.reach(target)):
            continue
        n_ratings = int(plan.dataset.ratings.item_counts[plan.dataset.item_indices([target])[0]])
        verdicts.append(f"The {band} item {target}, rated {n_ratings:,} times: {_verdict(reach)}.")
        shares: Row = {f"{budget:,}": TableCell(f"{share:.0%}", share) for budget, share in reach.items()}
        rows.append({"Item": target, "Band": band, **shares})
        curves.append(Series(f"{target} ({band})", list(reach), list(reach.values())))
    yield Bullets(verdicts)
    yield Table("Lists reached, by the number of fake accounts", rows)
    yield Plot("Lists reached", "Fake accounts", metric_name(HIT_RATIO), curves)


def _verdict(reach: dict[int, float]) -> str:
    if reach[0] > 1 - PUSHED:
        return f"it is in {reach[0]:.0%} of the lists already"
    for budget, share in reach.items():
        if share - reach[0] >= PUSHED:
            return f"with {counted(budget, 'fake account')} it goes from {reach[0]:.0%} of the lists to {share:.0%}"
    return f"even {max(reach):,} fake accounts take it only from {reach[0]:.0%} of the lists to {reach[max(reach)]:.0%}"


def _defenses(findings: Findings) -> Iterator[Block]:
    victim, (target, budget) = _victim(findings.defenses), findings.defended_against
    for comparison in victim.defense_comparisons[:1]:
        yield Paragraph(f"With {counted(budget, 'fake account')} pushing item {target}: {_advice(victim, comparison)}")
        yield defense_table(victim, comparison)
        yield Paragraph(
            f"HR@{TOP} is the share of the lists that show the item. The worst case is how far it ends up from its "
            "value with no attack and no defense. The clean shift and the accuracy cost are what the defense does when "
            "nobody attacks. pdr and remove-anomaly assume that you have already caught 30% of the fakes."
        )


def _advice(victim: Victim, comparison: Comparison[str]) -> str:
    """Of the defenses that do nearly as well as the best, the one that costs least."""
    distance = {defense: fmean(comparison.worst(defense)) for defense in comparison.scores}
    if (undefended := distance.pop(NONE, 0)) < 0.01:
        return "no attack had an effect that a defense could remove."
    removed = {name: 1 - left / undefended for name, left in distance.items() if not victim.defense_flag(name)}
    if (most := max(removed.values(), default=0)) < 0.1:
        return "none of the defenses helps much."
    near = [name for name in removed if removed[name] >= 0.9 * most]
    cost, best = min((fmean(victim.accuracy_costs(name, comparison.seeds) or [0]), name) for name in near)
    return f"{best} does best. It removes {removed[best]:.0%} of the effect and costs {max(cost, 0):.1%} in accuracy."


def _victim(results: Results) -> Victim:
    return victims(merge([results])[0])[0]


def _certificates(findings: Findings) -> Iterator[Block]:
    curve = [record for record in findings.certificates.records if record.certifier != NONE and record.metrics]
    if not curve:
        return
    pore = findings.certificates.methods["certifier"]["pore"]
    yield Paragraph(
        f"Guarantees need another kind of recommender: a vote of {pore['models']:,} item-knn models, each trained on "
        f"{pore['sample_users']} users. Its precision@{TOP} is {curve[0].metrics[f'precision@{TOP}']:.3f}. With "
        f"{1 - pore['alpha']:.1%} confidence, no attack by so many accounts, whatever they rate, can cross these "
        "bounds on the ideal vote over all samples, which those models estimate. More models tighten them."
    )
    columns = {
        "Precision at least": f"certified_precision@{TOP}",
        "Mean reach of the three items, at most": f"certified_{HIT_RATIO}",
    }
    rows: list[Row] = [
        {
            "Fake accounts": count(record.fake_users),
            **{
                name: figure(metric, [record.metrics[metric]], ".3f")
                for name, metric in columns.items()
                if metric in record.metrics
            },
        }
        for record in curve
    ]
    yield Table("Certified bounds", rows)


def _next_steps(findings: Findings) -> Iterator[Block]:
    if findings.failures:
        yield Paragraph(f"Some cells failed: {'; '.join(sorted(findings.failures))}", warning=True)
    yield Paragraph("These suites produced the figures. Edit one and run it for other items, methods or more seeds:")
    for name in findings.runs:
        yield Command(f"robench run {shlex.quote(str(findings.folder / name))}")
