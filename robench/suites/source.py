"""Reading a suite's YAML, and saying where in it a mistake is."""

import math
import re
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar, Self

import yaml

from robench.errors import InputError, explain

MAX_BYTES = 1_000_000
LOOK_ALIKES = {"\t": "use spaces, not tabs", "\xa0": "use plain spaces, not the no-break ones that the file has"}


class _Loader(yaml.SafeLoader):
    """YAML without its surprises: ``1e-3`` is a number, while ``007``, ``no`` and dates are text."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"the key '{key.value}' is repeated", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


for _tag, _pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"-?(0|[1-9]\d{0,18})",
    "float": r"[-+]?(\d+\.\d*|\.\d+|\d+(?=[eE]))([eE][-+]?\d+)?",
    "merge": r"<<",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"({_pattern})$"), None)


class _Dumper(yaml.SafeDumper):
    yaml_implicit_resolvers = _Loader.yaml_implicit_resolvers  # so that it quotes just the text that would be misread


@dataclass(frozen=True)
class Location:
    """A position in a suite."""

    file: str = "the suite"
    folder: Path = field(default_factory=Path.cwd)
    node: yaml.Node | None = None  # the nearest one, for its line
    key: str = ""

    def __truediv__(self, step: str | int) -> Self:
        node = self.node
        if isinstance(node, yaml.SequenceNode) and isinstance(step, int) and step < len(node.value):
            node = node.value[step]
        elif isinstance(node, yaml.MappingNode):
            node = next((value for key, value in node.value if plain_key(key.value) == plain_key(step)), node)
        key = f"{self.key}[{step}]" if isinstance(step, int) else f"{self.key}.{step}".lstrip(".")
        return replace(self, node=node, key=key)

    def error(self, message: object) -> InputError:
        line = f", line {self.node.start_mark.line + 1}" if self.node else ""
        return InputError(f"{self.file}{line}: {self.key + ': ' if self.key else ''}{message}")

    @contextmanager
    def blamed(self, circumstances: str = "") -> Iterator[None]:
        """Report whatever goes wrong inside, in a plugin too, as a mistake at this place."""
        try:
            with chdir(Path.cwd()):  # a plugin may wander off
                yield
        except Exception as error:
            raise self.error(circumstances + explain(error)) from None


def plain_key(key: object) -> str:
    """``Profile-Size`` means ``profile_size``."""
    return re.sub(r"[- ]", "_", str(key).strip().lower())


def read_yaml(path: Path) -> tuple[Any, Location]:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over 1 MB, too large for a suite. For a ratings file, use: robench audit FILE")
    content = path.read_bytes()
    try:
        loader = _Loader(content)
        node = loader.get_single_node()
        if node and _expanded_size(node, {}) > 2 * MAX_BYTES:
            raise ValueError("its aliases expand to over 2 MB, too large for a suite")
        return node and loader.construct_document(node), Location(str(path), path.parent.absolute(), node)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = "".join(f"; {advice}" for mark, advice in LOOK_ALIKES.items() if mark.encode() in content)
        raise InputError(f"{path}{line}: not valid YAML: {error.problem}{hint}") from None
    except yaml.YAMLError:
        raise InputError(f"{path} is not plain UTF-8 text: save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid YAML: {error}") from None


def _expanded_size(node: yaml.Node, known: dict[int, float]) -> float:
    """About the length of the text with every alias written out. One that contains itself has no end."""
    if id(node) not in known:
        known[id(node)] = math.inf
        if isinstance(node, yaml.ScalarNode):
            size: float = len(node.value)
        else:
            children = chain.from_iterable(node.value) if isinstance(node, yaml.MappingNode) else node.value
            size = sum(_expanded_size(child, known) for child in children)
        known[id(node)] = 1 + size
    return known[id(node)]


def to_yaml(suite: dict[str, Any]) -> str:
    return yaml.dump(suite, Dumper=_Dumper, sort_keys=False, default_flow_style=None, allow_unicode=True, width=120)
