"""``robench list``, ``describe`` and ``schema``."""

import json
import sys
from typing import Annotated

import typer

from robench import registry
from robench.errors import InputError, suggest
from robench.suites.shipped import shipped_suites, summary_of


def list_all(as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False) -> None:
    """List the installed methods, data sets and suites."""
    offers = registry.catalogue().offers
    rows = [(o.kind, o.entry.name, o.entry.summary) for kind in registry.CONTRACTS for o in offers if o.kind == kind]
    rows += [("suite", name, summary_of(path)) for name, path in shipped_suites().items()]
    if as_json:
        print(json.dumps([dict(zip(("kind", "name", "summary"), row, strict=True)) for row in rows], indent=1))
        return
    width = max(len(name) for _, name, _ in rows)
    for index, (kind, name, summary) in enumerate(rows):
        if not index or rows[index - 1][0] != kind:
            print(f"{kind}s")
        print(f"  {name:{width}}  {summary}")


def describe(name: Annotated[str, typer.Argument(help="A method, data set or shipped suite.")]) -> None:
    """Show a method's citation and parameters, or a shipped suite's YAML."""
    offers = registry.catalogue().offers
    matches = [offer for offer in offers if offer.answers_to(name)]
    suites = shipped_suites()
    if not matches and name.lower() not in suites:
        raise InputError(f"nothing is called '{name}'; {suggest(name, [*(o.entry.name for o in offers), *suites])}")
    pages = []
    if matches:
        from robench.suites.schema import manual_of

        pages = [f"{manual_of(match)}\n" for match in matches]
    if name.lower() in suites:
        pages.append(suites[name.lower()].read_text(encoding="utf-8"))
    sys.stdout.write("\n".join(pages))


def schema() -> None:
    """Print the JSON schema of suites, with every installed method, for completion in editors."""
    from robench.suites.schema import suite_schema

    print(json.dumps(suite_schema(), indent=1))
