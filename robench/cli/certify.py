"""``robench certify``: certificates from vote counts that were made anywhere."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    import numpy as np

    from robench import Certifier

LARGEST = 2**31 - 1


def _count(text: str) -> Any:
    return typer.Option(help=text, min=1, max=LARGEST, metavar="NUMBER")


def certify(
    votes: Annotated[Path, typer.Option(help="CSV of user,item,votes.", metavar="FILE")],
    test: Annotated[Path, typer.Option(help="CSV of user,item: the items to certify.", metavar="FILE")],
    users: Annotated[int, _count("n, the users that the samples were drawn from.")],
    items: Annotated[int, _count("m, the items in the catalogue.")],
    sample_users: Annotated[int, _count("s, the users in each sample.")],
    models: Annotated[int, _count("T, the base models.")],
    base_top: Annotated[int, _count("N', the items that each sampled user voted for.")] = 1,
    top: Annotated[int, _count("N, the length of the ensemble's lists.")] = 10,
    alpha: Annotated[float, typer.Option(help="The chance that any printed certificate is wrong.")] = 0.001,
    fake_users: Annotated[str, typer.Option(help="The numbers of fake users to certify against.")] = "0,1,2,5,10",
    method: Annotated[str, typer.Option(help="pore or bagging.")] = "pore",
) -> None:
    """Print how many of each user's test items stay in their top N under any attack, as CSV."""
    import numpy as np
    from scipy import sparse

    from robench import Votes, require_memory
    from robench.reading import read_pairs, read_votes
    from robench.text import csv_of

    sampling = {"sample_users": sample_users, "base_top": base_top, "models": models}
    certifier = _certifier(method, top=top, alpha=alpha, fake_users=fake_users.split(","), **sampling)
    (voters, voted, counts), (testers, tested) = read_votes(votes), read_pairs(test)
    user_ids, (test_rows, vote_rows) = _numbered(testers, voters, users, "users")
    _, (test_columns, vote_columns) = _numbered(tested, voted, items, "items")
    require_memory(100 * users, f"certifying {users:,} users")
    sizes = certifier.certify(
        Votes(sparse.csr_array((counts, (vote_rows, vote_columns)), (users, items)), models),
        sparse.csr_array((np.ones(len(tested), dtype=bool), (test_rows, test_columns)), (users, items)),
    )
    rows = [
        (user, e, size)
        for user, own_sizes in zip(user_ids, sizes.T.tolist(), strict=False)  # the other users have no id here
        for e, size in zip(certifier.fake_users, own_sizes, strict=True)
    ]
    print(csv_of([("user", "fake_users", "certified"), *rows]), end="")


def _certifier(name: str, **parameters: object) -> Certifier:
    from pydantic import ValidationError

    from robench import Certifier
    from robench.errors import InputError
    from robench.registry import method_class

    if not issubclass(model := method_class("certifier", name), Certifier):
        raise InputError(f"--method: {name} takes no votes. List it under `certifiers` in a suite")
    try:
        return model.model_validate(parameters)
    except ValidationError as error:
        mistake = error.errors()[0]
        flag = str(mistake["loc"][0]).replace("_", "-") if mistake["loc"] else "method"
        raise InputError(f"--{flag}: {mistake['msg']}, not {mistake['input']!r}") from None


def _numbered(first: np.ndarray, second: np.ndarray, most: int, noun: str) -> tuple[list[str], list[list[int]]]:
    """The ids of two columns in order of first appearance, and both columns as places in that order."""
    from robench.errors import InputError

    places: dict[str, int] = {}
    columns = [[places.setdefault(name, len(places)) for name in column.tolist()] for column in (first, second)]
    if len(places) > most:
        raise InputError(f"--{noun} is {most:,}, but the files name {len(places):,} {noun}")
    return list(places), columns
