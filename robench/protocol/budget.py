"""The check that every attack's output must pass. A breach is refused, never trimmed."""

import numpy as np

from robench.contracts.attack import AttackContext, Profiles
from robench.errors import MethodError


def checked_profiles(profiles: object, context: AttackContext) -> Profiles:
    if not isinstance(profiles, Profiles):
        raise MethodError(f"the attack returned {type(profiles).__name__}, not Profiles")
    items, values = np.asarray(profiles.items), np.asarray(profiles.values, dtype=np.float32)
    if items.ndim != 2 or items.shape != values.shape or (items.size and items.dtype.kind not in "iu"):
        raise MethodError("the attack must return whole item indices and ratings, both of shape (fake users, places)")
    if len(items) > context.n_fakes:
        raise MethodError(f"the attack made {len(items)} fake users, and its budget is {context.n_fakes}")
    used = items != -1
    if (largest := used.sum(1).max(initial=0)) > context.profile_size:
        raise MethodError(f"a profile has {largest} ratings, and the budget is {context.profile_size} with the targets")
    if len(unknown := items[(items < -1) | (items >= context.train.n_items)]):
        raise MethodError(f"a profile rates item index {unknown[0]}, and there are {context.train.n_items} items")
    rising = np.sort(items, axis=1)
    if ((rising[:, 1:] == rising[:, :-1]) & (rising[:, 1:] >= 0)).any():
        raise MethodError("a profile rates the same item twice")
    scale = context.train.scale
    snapped = scale.snap(values)
    if len(invalid := values[used & ~np.isclose(values, snapped, rtol=0, atol=1e-4 * scale.star)]):
        levels = ", ".join(f"{level:g}" for level in scale.levels)
        raise MethodError(f"a profile has the rating {invalid[0]:g}, which is not on the scale {levels}")
    active, times = used.any(1), profiles.times
    if times is not None:
        times = np.asarray(times, dtype=np.float64)
        if times.shape != items.shape or not np.isfinite(times[used]).all():
            raise MethodError("the times must be one finite number of seconds for each rating")
        times = times[active]
    note, ordered, shortcut = str(profiles.note), bool(profiles.ordered), str(profiles.shortcut)
    return Profiles(items[active].astype(np.int32), snapped[active], note, ordered, times, shortcut)
