"""From a ratings file to the folder of its scan."""

from pathlib import Path

from robench.files import folder_about
from robench.reading import ReadOptions, read_ratings
from robench.reports import render_document
from robench.reports.document import Document
from robench.scan.campaigns import scan
from robench.scan.report import scan_report
from robench.scan.spreadsheets import FILES, spreadsheets


def scan_file(file: Path, options: ReadOptions, out: Path | None) -> tuple[Path, Document]:
    folder = folder_about(file, "scan", out, ["index.html", *FILES])
    found = scan(read_ratings(file, options))
    report = scan_report(found, file.name)
    folder.write({"index.html": render_document(report, "html").encode()} | spreadsheets(found))
    return folder.path, report
