"""The detectors of a board."""

from collections.abc import Iterator

from robench.analysis.boards import Board
from robench.reports.cells import Row, number
from robench.reports.document import Table
from robench.results import NONE

BASELINE = "Has few ratings (the baseline)"
MEASURES = {
    "detection_auc": (
        "Detectors by AUC",
        "The AUC is the chance that a fake user gets a higher score than a real one, so 0.5 is guessing.",
    ),
    "detection_caught": (
        "The share of the fake users that is caught when 1% of the real ones are accused",
        "Guessing catches 0.01. Under an attack, only the fakes that the detector was not told of count.",
    ),
}


def detector_tables(board: Board) -> Iterator[Table]:
    cells = sorted(board.detections.items(), key=lambda cell: (cell[0].attack != NONE, cell[0].budget))
    for measure, (caption, note) in MEASURES.items() if cells else ():
        rows: dict[str, Row] = {name: {"Detector": name} for name in [*(key.detector for key, _ in cells), BASELINE]}
        for key, records in cells:
            metric = measure if key.attack == NONE else f"unlabelled_{measure}"
            column = "The data set's own labels" if key.attack == NONE else f"{key.attack} at {key.budget}"
            column += "" if key.tau is None else f", tau {key.tau:g}"
            values = [record.metrics[metric] for record in records.values() if metric in record.metrics]
            rows[key.detector][column] = number(values) if values else "no result"
            if trivial := [record.baseline[metric] for record in records.values() if metric in record.baseline]:
                rows[BASELINE][column] = number(trivial)
        yield Table(caption, [row for row in rows.values() if len(row) > 1], note)
