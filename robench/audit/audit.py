"""From a ratings file to its report."""

from collections.abc import Sequence
from pathlib import Path

from robench.audit.findings import investigate
from robench.audit.plan import TOP, AuditPlan
from robench.audit.report import Audit, audit_report
from robench.audit.runner import Runner
from robench.devices import cards_for, checked_device
from robench.errors import InputError
from robench.files import folder_about
from robench.reading import ReadOptions, read_ratings
from robench.reports import render, render_document
from robench.reports.document import Document
from robench.scan.campaigns import scan
from robench.scan.spreadsheets import FILES as SCAN_FILES, spreadsheets
from robench.suites.methods import entry_for

FEWEST_USERS, MOST_TARGETS = 10, 20
FILES = ("index.html", "report.md", "results.csv")


def audit_file(
    file: Path,
    options: ReadOptions,
    out: Path | None,
    recommender: str | None = None,
    targets: Sequence[str] = (),
    device: str = "auto",
    jobs: int | None = None,
) -> tuple[Audit, Document]:
    folder = folder_about(file, "audit", out, [*FILES, *SCAN_FILES])
    cards_for(checked_device(device))
    recommender = recommender and entry_for("recommender", recommender, Path.cwd())
    if len(targets := list(dict.fromkeys(targets))) > MOST_TARGETS:
        raise InputError(f"an audit takes at most {MOST_TARGETS} targets, since each is attacked apart")
    dataset = read_ratings(file, options)
    dataset.item_indices(targets)
    n_users, n_items = dataset.ratings.shape
    if n_users < FEWEST_USERS or n_items <= TOP:
        raise InputError(
            f"{file} has {n_users} user(s) and {n_items} item(s); "
            f"an audit of top-{TOP} lists needs at least {FEWEST_USERS} and {TOP + 1}"
        )
    source = {"name": "file", "path": str(file.absolute()), "label": file.name}
    run = Runner(dataset, source | options.model_dump(mode="json", exclude_defaults=True), folder.path, device, jobs)
    folder.write(spreadsheets(found := scan(dataset)))  # first, so that an audit that is stopped leaves them
    audit = Audit(found, investigate(AuditPlan(dataset, targets), run, recommender), run)
    report = audit_report(audit)
    contents = render_document(report, "html"), render_document(report, "md"), render([*run.runs.values()], "csv")
    folder.write(dict(zip(FILES, map(str.encode, contents), strict=True)))
    return audit, report
