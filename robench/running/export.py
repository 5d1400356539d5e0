"""Writing out the fake profiles of a run, in the data set's own ids."""

from pathlib import Path

import numpy as np

from robench.contracts.attack import Profiles
from robench.files import OutputFolder
from robench.results import NONE
from robench.running.run import Run
from robench.running.tasks import Craft, profiles_in
from robench.text import csv_of, slugs


def export_profiles(run: Run, folder: Path) -> int:
    """One CSV per set of profiles that is stored, in the form that the attack ``imported`` reads."""
    crafts: dict[str, tuple[Craft, str]] = {}
    for cell in run.plan.cells:
        record = cell.record
        for craft in run.tasks_of(cell) if record.attack != NONE else ():
            if isinstance(craft, Craft) and not craft.scenario.tuning:
                against = [record.recommender] * bool(craft.known.victim) + [record.defense] * bool(craft.known.defense)
                swept = [f"{key.partition('.')[2]} {value}" for key, value in record.swept.items()]
                swept += [f"target set {record.target_set}"] * (craft.aim.threat.target_sets > 1)
                words = [
                    record.dataset,
                    next(each.label for each in run.suite.attacks if each.value is craft.attack),
                    *against,
                    f"{craft.aim.threat.n_fakes(craft.scenario.dataset.ratings.n_users)} fakes seed {record.seed}",
                    *swept,
                ]
                crafts.setdefault(craft.key, (craft, " ".join(words)))
    files = {
        f"{name}.csv": _table(profiles_in(outcome), craft.scenario.dataset.item_ids).encode()
        for (craft, _), name in zip(crafts.values(), slugs([title for _, title in crafts.values()]), strict=True)
        if (outcome := run.store.get(craft.key))
    }
    OutputFolder(folder, run.suite.identity(folder), uniform=True).write(files)
    return len(files)


def _table(profiles: Profiles, item_ids: np.ndarray) -> str:
    used = profiles.items >= 0
    columns = {
        "user": [f"fake-{fake + 1}" for fake in np.nonzero(used)[0]],
        "item": item_ids[profiles.items[used]],
        "rating": [float(str(value)) for value in profiles.values[used]],
    }
    if profiles.times is not None:
        columns["time"] = profiles.times[used].tolist()
    return csv_of([columns, *zip(*columns.values(), strict=True)])
