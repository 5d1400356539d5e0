"""Running an audit's suites, each informed by the one before."""

from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from robench.audit.plan import TOP, AuditPlan, Content
from robench.files import write_atomically
from robench.results import Results
from robench.running.run import Run
from robench.suites.source import to_yaml
from robench.suites.suite import load_suite

HIT_RATIO = f"target_hr@{TOP}"
TELLING_LIFT = 0.25  # enough to leave the defenses something to remove


@dataclass
class Findings:
    plan: AuditPlan
    folder: Path
    device: str
    jobs: int | None
    runs: dict[str, Results] = field(default_factory=dict)  # by the name of the suite's file
    failures: set[str] = field(default_factory=set)

    def gather(self) -> None:
        self.attacks = self._run("suite", self.plan.attack_suite())
        self.defended_against = self._telling_attack()
        self.defenses = self._run("defenses", self.plan.defense_suite(*self.defended_against))
        self.certificates = self._run("certificates", self.plan.certificate_suite())

    def reach(self, target: str) -> dict[int, float]:
        """By number of fake accounts, the target's hit ratio under the stronger attack."""
        reach: dict[int, float] = {}
        for record in self.attacks.records:
            if record.targets == [target] and HIT_RATIO in record.metrics:
                reach[record.fake_users] = max(record.metrics[HIT_RATIO], reach.get(record.fake_users, 0))
        return dict(sorted(reach.items()))

    def _telling_attack(self) -> tuple[str, int]:
        """The cheapest attack with a clear effect, or else the most effective one."""
        lifts = {
            (target, budget): self.reach(target).get(budget, 0) - self.reach(target).get(0, 0)
            for budget in self.plan.budgets
            for target in reversed(self.plan.targets.values())
        }
        return max(lifts, key=lambda attack: min(lifts[attack], TELLING_LIFT))

    def _run(self, name: str, content: Content) -> Results:
        path = _save_suite(to_yaml(content).encode(), self.folder, name)
        run = Run(load_suite(path), self.folder, device=self.device, jobs=self.jobs)
        self.runs[path.name] = run.compute()
        self.failures |= run.failures
        return self.runs[path.name]


def _save_suite(content: bytes, folder: Path, name: str) -> Path:
    """Under a new name if another suite has this one: the user may have edited it."""
    paths = (folder / (f"{name}.yaml" if number == 1 else f"{name}-{number}.yaml") for number in count(1))
    path = next(path for path in paths if not path.exists() or path.read_bytes() == content)
    write_atomically(path, content)
    return path
