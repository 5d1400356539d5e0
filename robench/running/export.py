"""Writing out the fake profiles of a run, in the data set's own ids."""

from pathlib import Path

import numpy as np

from robench.files import OutputFolder
from robench.running.cells import AttackedCell
from robench.running.run import Run
from robench.running.tasks import Craft
from robench.text import csv_of, slugs


def export_profiles(run: Run, folder: Path) -> int:
    """One CSV per set of profiles that is stored, in the form that the attack ``imported`` reads."""
    crafts: dict[str, tuple[Craft, str]] = {}
    for cell in run.plan.cells:
        if isinstance(cell, AttackedCell):
            record, craft = cell.record, cell.craft
            against = [record.recommender] * bool(craft.victim) + [record.defense] * bool(craft.defense)
            swept = [f"{key.partition('.')[2]} {value}" for key, value in record.swept.items()]
            words = [record.dataset, record.attack, *against, f"{record.fake_users} fakes seed {record.seed}", *swept]
            crafts.setdefault(craft.key, (craft, " ".join(words)))
    files = {}
    for (craft, _), name in zip(crafts.values(), slugs([title for _, title in crafts.values()]), strict=True):
        if outcome := run.store.get(craft.key):
            items, values = outcome.arrays["items"], outcome.arrays["values"]
            item_ids = craft.scenario.dataset.item_ids
            rows = [
                (f"fake-{fake + 1}", item_ids[items[fake, place]], float(str(values[fake, place])))
                for fake, place in zip(*np.nonzero(items >= 0), strict=True)
            ]
            files[f"{name}.csv"] = csv_of([("user", "item", "rating"), *rows]).encode()
    OutputFolder(folder, run.suite.identity(folder), uniform=True).write(files)
    return len(files)
