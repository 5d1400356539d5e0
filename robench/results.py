"""The results of a suite, and the file that keeps them."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from robench.errors import InputError
from robench.files import write_file

FORMAT = 2
RECORDS_FILE = "records.jsonl"
NONE = "none"
CELL_COLUMNS = ("dataset", "recommender", "attack", "defense", "certifier", "power", "fake_users", "seed")
FURTHER_COLUMNS = ("detector", "target_set")  # they tell cells apart too; results.csv has them where they are used
KINDS = ("recommender", "attack", "defense", "certifier", "detector")
SECTIONS = ("dataset", "split", "threat", *KINDS)
TARGET_SETTINGS = ("targets", "target_sets", "band")  # all of the threat that a run without an attack depends on
BUDGET_SETTINGS = ("power", "fake_users")  # a record has these as columns

Section = dict[str, Any]

Status = Literal["ok", "skipped", "failed"]


class Provenance(BaseModel):
    key: str  # of the task in the store
    versions: str
    device: str
    seconds: float  # with those of the attack or the votes behind it
    finished: str  # UTC, ISO 8601


class Record(BaseModel):
    """One cell of the matrix under one seed. Methods appear under their labels."""

    model_config = ConfigDict(frozen=True)

    dataset: str
    recommender: str  # ``none`` for a detector
    attack: str = NONE
    defense: str = NONE
    certifier: str = NONE
    detector: str = NONE
    power: float = 0.0
    fake_users: int = 0  # on a certified record, e
    seed: int
    target_set: int = 0
    settings: dict[str, Section] = Field(default={}, exclude=True)
    """By section, all that the cell depends on beside its budget, seed and target set. A method's has its ``name``."""
    swept: dict[str, Any] = {}
    """Those of the settings that the suite varied, by keys such as ``threat.tau`` and ``defense.a0``."""
    tuned: dict[str, Any] = {}
    """Those that were chosen on validation data, by the same keys."""
    status: Status = "ok"
    reason: str = ""
    metrics: dict[str, float] = {}
    baseline: dict[str, float] = {}
    """On a clean record: the RMSE of ``item-mean`` and the NDCG of ``most-popular`` on the same split."""
    anomaly: dict[str, list[float]] = {}  # per type of user, the mean suspicion after each epoch
    targets: list[str] = []
    note: str = ""  # the attack's, such as "white-box", or the model that a certificate holds for
    tried: dict[str, dict[int, float]] = {}
    """On the record of a price: by attack, the targets' hit ratio at each number of fake users that was tried."""
    provenance: Provenance | None = None

    @property
    def is_price(self) -> bool:
        """Its ``fake_users`` is then the price, and its ``attack`` the cheapest."""
        return "price" in self.settings.get("threat", {})

    @property
    def cell(self) -> tuple[Any, ...]:
        return tuple(getattr(self, column) for column in (*CELL_COLUMNS, *FURTHER_COLUMNS))


def threat_section(threat: Section, attacked: bool) -> Section:
    """The part of a threat's settings that a record carries."""
    return {
        name: value
        for name, value in threat.items()
        if (name not in BUDGET_SETTINGS if attacked else name in TARGET_SETTINGS)
    }


class DatasetFacts(BaseModel):
    digest: str
    users: int
    items: int
    ratings: int
    implicit: bool = False  # true if it is known to have only interactions


class Results(BaseModel):
    suite: str
    description: str = ""
    command: str  # the one that reproduces them
    settings: dict[str, dict[str, Any]]
    """``threat``, ``split`` and ``cutoffs`` of the suite and any ``price``, with one value of whatever is swept."""
    methods: dict[str, dict[str, dict[str, Any]]]
    """By kind and label, each method's ``name`` and parameters, likewise. Each record has its own settings."""
    datasets: dict[str, list[DatasetFacts]]  # by label; more than one only if the data set is swept
    records: list[Record] = []

    @property
    def failed(self) -> list[Record]:
        return [record for record in self.records if record.status == "failed"]

    def rows(self) -> list[dict[str, Any]]:
        """The rows of ``results.csv``, ready for ``pandas.DataFrame``."""
        return list(rows_of(self.records))

    def to_bytes(self) -> bytes:
        """The content of ``records.jsonl``."""
        table: dict[str, int] = {}  # records share few sections, so each stands once and is named by its place
        lines = []
        for record in self.records:
            places = [table.setdefault(json.dumps(record.settings.get(name, {})), len(table)) for name in SECTIONS]
            content = record.model_dump(mode="json", exclude_defaults=True) | {"settings": places}
            lines.append(json.dumps(content, separators=(",", ":")))
        header = {"format": FORMAT, "count": len(lines)} | self.model_dump(mode="json", exclude={"records"})
        header["sections"] = list(map(json.loads, table))
        return "".join(f"{line}\n" for line in (json.dumps(header), *lines)).encode()

    def save(self, path: str | Path) -> None:
        write_file(Path(path), self.to_bytes(), f"the records of {self.command}")

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Open a run's folder, or a file of records."""
        path = Path(path)
        if path.is_dir():
            path /= RECORDS_FILE
        if not path.is_file():
            raise InputError(f"{path} does not exist: give the folder of a finished run, or run the suite to its end")
        try:
            header, *records = map(json.loads, path.read_bytes().splitlines())
            if header["format"] > FORMAT:
                raise InputError(f"{path} has format {header['format']}, and this robench reads {FORMAT}: upgrade it")
            if header.get("count", len(records)) != len(records):
                raise InputError(
                    f"{path} is incomplete or was edited: it has {len(records):,} records, and was written with "
                    f"{header['count']:,}. Copy it again, or run the suite again"
                )
            if header["format"] == 1:
                return cls.model_validate(from_format_1(header, records))
            for record in records:
                record["settings"] = dict(
                    zip(SECTIONS, [header["sections"][at] for at in record["settings"]], strict=True)
                )
            return cls.model_validate(header | {"records": records})
        except InputError:
            raise
        except ValueError, LookupError, TypeError, AttributeError:
            raise InputError(f"{path} is damaged or is not a file of records: run the suite again") from None


def from_format_1(header: dict[str, Any], records: list[dict[str, Any]]) -> dict[str, Any]:
    """There a record's settings were those of the header, with its ``swept`` laid over them."""
    later = {"threat": {"target_sets": 1, "timing": "spread"}, "split": {"by": "random", "validation_file": None}}
    usual = {name: section | later.get(name, {}) for name, section in header["settings"].items()}

    def settings_of(record: dict[str, Any]) -> dict[str, Section]:
        digests = [facts["digest"] for facts in header["datasets"].get(record["dataset"], [])]
        sections = {"dataset": {"digest": " ".join(digests)}, "split": usual["split"], "threat": usual["threat"]}
        sections |= {kind: header["methods"].get(kind, {}).get(record.get(kind), {}) for kind in KINDS}
        for key, value in record.get("swept", {}).items():
            section, _, name = key.partition(".")
            sections[section] = sections[section] | {name: value}
        sections["certifier"] = {name: value for name, value in sections["certifier"].items() if name != "fake_users"}
        return sections | {"threat": threat_section(sections["threat"], record.get("attack", NONE) != NONE)}

    return header | {"settings": usual, "records": [record | {"settings": settings_of(record)} for record in records]}


def rows_of(records: list[Record]) -> Iterator[dict[str, Any]]:
    """One row per measured value, sorted. A cell without values has one row."""
    varied = _column_names({key for record in records for key in record.swept | record.tuned})

    usual = {column: Record.model_fields[column].default for column in FURTHER_COLUMNS}
    further = [column for column in usual if any(getattr(record, column) != usual[column] for record in records)]

    def order(record: Record) -> tuple[Any, ...]:
        return record.cell, [str(record.swept.get(key, "")) for key in varied]

    for record in sorted(records, key=order):
        cell = {column: getattr(record, column) for column in CELL_COLUMNS}
        extra = {column: getattr(record, column) for column in ("note", *further)}
        extra |= {column: (record.swept | record.tuned).get(key) for key, column in varied.items()}
        values: list[tuple[Any, Any]] = sorted(record.metrics.items())
        for metric, value in values or [(None, None)]:
            yield cell | {"metric": metric, "value": value, "status": record.status, "reason": record.reason} | extra


def _column_names(keys: set[str]) -> dict[str, str]:
    """``threat.tau`` becomes ``tau``, unless another column would have that name."""
    short = {key: key.partition(".")[2] for key in sorted(keys)}
    taken = [*CELL_COLUMNS, *FURTHER_COLUMNS, "metric", "value", "status", "reason", "note", *short.values()]
    return {key: name if taken.count(name) == 1 else key for key, name in short.items()}
