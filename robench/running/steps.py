"""Work whose later tasks depend on results, and the steps that cells and tuning share."""

from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from robench.contracts.attack import Attack
from robench.contracts.detector import Detector
from robench.contracts.system import System
from robench.protocol.scenario import Scenario
from robench.running.store import Outcome
from robench.running.tasks import Aim, Craft, Evaluate, Task
from robench.suites.methods import Choice

type Steps[T] = Generator[Sequence[Task], list[Outcome], T]
"""It yields tasks, and is sent their outcomes without the arrays."""


def together[T](all_steps: Iterable[Steps[T]]) -> Steps[list[T]]:
    """Side by side, so that their tasks can run at once."""
    going, returned = dict(enumerate(all_steps)), {}
    answers: dict[int, list[Outcome]] = {}
    while going:
        asked = {}
        for place, steps in list(going.items()):
            try:
                asked[place] = steps.send(answers[place]) if place in answers else next(steps)
            except StopIteration as end:
                returned[place] = end.value
                del going[place]
        if asked:
            outcomes = iter((yield [task for tasks in asked.values() for task in tasks]))
            answers = {place: list(islice(outcomes, len(tasks))) for place, tasks in asked.items()}
    return [returned[place] for place in sorted(returned)]


@dataclass(frozen=True, eq=False)
class Bench:
    """A scenario as tasks see it."""

    scenario: Scenario
    code: str
    aims: tuple[Aim, ...]  # one for each distinct set of targets

    def clean(self, subject: System | Detector, aim: Aim) -> Steps[Outcome]:
        task = Evaluate(self.scenario, self.code, subject, self.aims)
        (outcome,) = yield [task]
        return task.read(outcome, aim)

    def attacked(
        self, subject: System | Detector, attack: Choice[Attack], aim: Aim, shortcut: str = ""
    ) -> Steps[Outcome]:
        victim, defense = subject if isinstance(subject, System) else (None, None)
        with attack.called():
            known = attack.value.told_of(victim, defense, self.scenario.dataset.ratings)
        craft = Craft(self.scenario, self.code, attack.value, aim, known, shortcut)
        (crafted,) = yield [craft]
        if crafted.status != "ok":
            return crafted
        task = Evaluate(self.scenario, self.code, subject, (aim,), craft, crafted.facts["digest"])
        (outcome,) = yield [task]
        outcome = task.read(outcome, aim)
        told = {name: crafted.facts[name] for name in ("note", "shortcut")}
        return outcome.model_copy(update={"facts": outcome.facts | told})

    def for_tuning(self, seed: int) -> Bench:
        return replace(self, scenario=replace(self.scenario, seed=seed, tuning=True))
