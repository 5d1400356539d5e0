"""From a ratings file to its report."""

from pathlib import Path

from robench import registry
from robench.audit.findings import Findings
from robench.audit.plan import TOP, AuditPlan
from robench.audit.report import audit_report
from robench.devices import cards_for, checked_device
from robench.errors import InputError
from robench.files import folder_about
from robench.reading import ReadOptions, read_ratings
from robench.reports import render, render_document
from robench.reports.document import Document
from robench.scan.campaigns import scan
from robench.scan.spreadsheets import FILES as SCAN_FILES, spreadsheets

FEWEST_USERS = 10
FILES = ("index.html", "report.md", "results.csv")


def audit_file(
    file: Path, options: ReadOptions, out: Path | None, recommender: str | None, device: str, jobs: int | None
) -> tuple[Findings, Document]:
    folder = folder_about(file, "audit", out, [*FILES, *SCAN_FILES])
    cards_for(checked_device(device))
    if recommender:
        registry.find("recommender", recommender)
    dataset = read_ratings(file, options)
    n_users, n_items = dataset.ratings.shape
    if n_users < FEWEST_USERS or n_items <= TOP:
        raise InputError(
            f"{file} has {n_users} user(s) and {n_items} item(s); "
            f"an audit of top-{TOP} lists needs at least {FEWEST_USERS} and {TOP + 1}"
        )
    source = {"name": "file", "path": str(file.absolute()), "label": file.name}
    plan = AuditPlan(dataset, source | options.model_dump(mode="json", exclude_defaults=True), recommender)
    findings = Findings(plan, folder.path, device, jobs)
    findings.gather()
    found = scan(dataset)
    report = audit_report(findings, found, file.name)
    contents = render_document(report, "html"), render_document(report, "md"), render([*findings.runs.values()], "csv")
    folder.write(dict(zip(FILES, map(str.encode, contents), strict=True)) | spreadsheets(found))
    return findings, report
