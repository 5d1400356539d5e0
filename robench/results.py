"""The results of a suite, and the file that keeps them."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from robench.errors import InputError
from robench.files import write_file

FORMAT = 1
RECORDS_FILE = "records.jsonl"
NONE = "none"
CELL_COLUMNS = ("dataset", "recommender", "attack", "defense", "certifier", "power", "fake_users", "seed")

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
    recommender: str
    attack: str = NONE
    defense: str = NONE
    certifier: str = NONE
    power: float = 0.0
    fake_users: int = 0  # on a certified record, e
    seed: int
    swept: dict[str, Any] = {}
    """The swept values that this cell depends on, by keys such as ``threat.tau`` and ``defense.a0``.

    The power and the number of fake users are never here. A clean cell has no ``attack.*`` key, and of the threat only
    ``threat.targets`` and ``threat.band``.
    """
    status: Status = "ok"
    reason: str = ""
    metrics: dict[str, float] = {}
    baseline: dict[str, float] = {}
    """On a clean record: the RMSE of ``item-mean`` and the NDCG of ``most-popular`` on the same split."""
    anomaly: dict[str, list[float]] = {}  # per type of user, the mean suspicion after each epoch
    targets: list[str] = []
    note: str = ""  # the attack's, such as "white-box"
    provenance: Provenance | None = None


class DatasetFacts(BaseModel):
    digest: str
    users: int
    items: int
    ratings: int


class Results(BaseModel):
    suite: str
    description: str = ""
    command: str  # the one that reproduces them
    settings: dict[str, dict[str, Any]]
    """``threat``, ``split`` and ``cutoffs`` with the defaults filled in. A record's ``swept`` overrides them."""
    methods: dict[str, dict[str, dict[str, Any]]]
    """By kind and label, each method's ``name`` and parameters. A record's ``swept`` overrides them."""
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
        header = {"format": FORMAT, "count": len(self.records)} | self.model_dump(mode="json", exclude={"records"})
        lines = [json.dumps(header), *(record.model_dump_json(exclude_defaults=True) for record in self.records)]
        return "".join(f"{line}\n" for line in lines).encode()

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
            return cls.model_validate(header | {"records": records})
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, ValidationError):
            raise InputError(f"{path} is damaged or is not a file of records: run the suite again") from None


def rows_of(records: list[Record]) -> Iterator[dict[str, Any]]:
    """One row per measured value, sorted. A cell without values has one row."""
    swept = _column_names({key for record in records for key in record.swept})

    def order(record: Record) -> tuple[Any, ...]:
        return *(getattr(record, column) for column in CELL_COLUMNS), [str(record.swept.get(key, "")) for key in swept]

    for record in sorted(records, key=order):
        cell = {column: getattr(record, column) for column in CELL_COLUMNS}
        extra = {column: record.swept.get(key) for key, column in swept.items()}
        values: list[tuple[Any, Any]] = sorted(record.metrics.items())
        for metric, value in values or [(None, None)]:
            outcome = {"metric": metric, "value": value, "status": record.status, "reason": record.reason}
            yield cell | outcome | {"note": record.note} | extra


def _column_names(keys: set[str]) -> dict[str, str]:
    """``threat.tau`` becomes ``tau``, unless another column would have that name."""
    short = {key: key.partition(".")[2] for key in sorted(keys)}
    taken = [*CELL_COLUMNS, "metric", "value", "status", "reason", "note", *short.values()]
    return {key: name if taken.count(name) == 1 else key for key, name in short.items()}
