"""Writing out the fake profiles of a run, in the data set's own ids."""

from pathlib import Path

import numpy as np

from robench.files import write_atomically
from robench.reports.document import slugs
from robench.reports.spreadsheet import csv_of
from robench.running.run import Run
from robench.running.tasks import Craft, Evaluate


def export_profiles(run: Run, folder: Path) -> int:
    """One CSV per set of profiles that is stored, in the form that the attack ``imported`` reads."""
    crafts: dict[str, tuple[Craft, str]] = {}
    for cell in run.plan.cells:
        if isinstance(cell.task, Evaluate) and (craft := cell.task.craft):
            record = cell.record
            against = [record.recommender] * bool(craft.victim) + [record.defense] * bool(craft.defense)
            swept = [f"{key.partition('.')[2]} {value}" for key, value in record.swept.items()]
            words = [record.dataset, record.attack, *against, f"{record.fake_users} fakes seed {record.seed}", *swept]
            crafts.setdefault(craft.key, (craft, " ".join(words)))
    written = 0
    for (craft, _), name in zip(crafts.values(), slugs([title for _, title in crafts.values()]), strict=True):
        if outcome := run.store.get(craft.key):
            items, values = outcome.arrays["items"], outcome.arrays["values"]
            item_ids = craft.scenario.dataset.item_ids
            rows = [
                (f"fake-{fake + 1}", item_ids[items[fake, place]], float(str(values[fake, place])))
                for fake, place in zip(*np.nonzero(items >= 0), strict=True)
            ]
            write_atomically(folder / f"{name}.csv", csv_of([("user", "item", "rating"), *rows]).encode())
            written += 1
    return written
