"""From a ratings file to its report."""

from pathlib import Path

from robench import registry
from robench.audit.findings import Findings
from robench.audit.report import audit_report
from robench.audit.settings import TOP, Settings
from robench.devices import parse_device, require_device
from robench.errors import InputError
from robench.files import write_atomically
from robench.reading import ReadOptions, read_ratings
from robench.reports import render, render_document
from robench.reports.document import Document
from robench.running.run import file_name, refuse_foreign_folder

FEWEST_USERS = 10


def audit_file(
    file: Path, options: ReadOptions, out: Path | None, recommender: str | None, device: str, jobs: int | None
) -> tuple[Findings, Document]:
    folder = out or Path("results") / file_name(f"audit-{file.stem}")
    refuse_foreign_folder(folder, ("index.html", "report.md", "results.csv"))
    require_device(parse_device(device))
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
    settings = Settings(dataset, source | options.model_dump(mode="json", exclude_defaults=True), recommender)
    findings = Findings(settings, folder, device, jobs)
    findings.gather()
    report = audit_report(findings, file.name)
    write_atomically(folder / "index.html", render_document(report, "html").encode())
    write_atomically(folder / "report.md", render_document(report, "md").encode())
    write_atomically(folder / "results.csv", render(list(findings.runs.values()), "csv").encode())
    return findings, report
