"""What a run would do."""

from collections import Counter, defaultdict
from typing import Any

from robench.reports import render_document
from robench.reports.document import Document, Paragraph, Table
from robench.running.run import Run

AXES = ("dataset", "recommender", "attack", "defense", "certifier", "detector")


def preview(run: Run) -> str:
    schedule = run.schedule(cell.steps() for cell in run.plan.cells)
    groups: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    reasons: dict[tuple[str, ...], str] = {}
    for at, cell in enumerate(run.plan.cells):
        group = tuple(getattr(cell.record, axis) for axis in AXES)
        state = "skipped" if cell.record.status == "skipped" else "stored" if at in schedule.returned else "to do"
        groups[group][state] += 1
        reasons[group] = cell.record.reason or reasons.get(group, "")
    rows: list[Any] = [
        {axis: name for axis, name in zip(AXES, group, strict=True) if axis != "detector" or run.suite.detectors}
        | {state: str(counts[state]) for state in ("stored", "to do", "skipped")}
        | ({"reason": reasons[group]} if reasons[group] else {})
        for group, counts in groups.items()
    ]
    total = sum(groups.values(), Counter[str]())
    summary = (
        f"{total.total()} cells: {total['stored']} stored in {run.store.folder.parent}, {total['skipped']} skipped, "
        f"and {total['to do']} to do."
    )
    title = f"{run.suite.heading.name}: dry run"
    return render_document(
        Document(title, [Table("Cells, over all seeds and threats", rows), Paragraph(summary)]), "terminal"
    )
