"""Config documents as plain dicts: reading YAML, dotted keys and merging."""

from __future__ import annotations

import copy
import re
from collections.abc import Iterator, Mapping
from typing import Any

import yaml

from rl_service.errors import UserError

MAX_BYTES = 256 * 1024
MAX_DEPTH = 20
MAX_VALUES = 50_000


class _Loader(yaml.SafeLoader):
    """Refuses duplicate keys and deep nesting, and reads numbers as people mean them."""

    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise yaml.YAMLError(f"it nests more than {MAX_DEPTH} levels deep")
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node

    def compose_mapping_node(self, anchor: Any) -> Any:
        node = super().compose_mapping_node(anchor)
        lines: dict[str, int] = {}
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                line = key.start_mark.line + 1
                if key.value in lines:
                    raise yaml.YAMLError(
                        f"the key {key.value!r} is on line {lines[key.value]} and on line {line}"
                    )
                lines[key.value] = line
        return node


def _number(loader: _Loader, node: Any) -> int | float:
    text = node.value.replace("_", "")
    if text.lstrip("+-").isdigit():
        return int(text)
    # 1e6 is a count as often as not, and an env's own factory may insist on an int.
    value = float(text)
    return int(value) if "." not in text and value.is_integer() and abs(value) < 2**53 else value


# YAML 1.1 reads 1e-3 as text, 010 as eight, 1:30 as ninety and 2024-01-02 as a date.
_REPLACED = ("tag:yaml.org,2002:int", "tag:yaml.org,2002:float", "tag:yaml.org,2002:timestamp")
_Loader.yaml_implicit_resolvers = {
    first: [resolver for resolver in resolvers if resolver[0] not in _REPLACED]
    for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
}
_NUMBER = re.compile(r"[-+]?(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?$")
_Loader.add_implicit_resolver("!number", _NUMBER, list("+-.0123456789"))
_Loader.add_constructor("!number", _number)


def parse_yaml(text: bytes | str, where: str) -> Any:
    if len(text) > MAX_BYTES:
        raise UserError(f"{where} is larger than the limit of {MAX_BYTES // 1024} KiB")
    try:
        loader = _Loader(text)
        loader.name = where
        node = loader.get_single_node()
        _check_expanded_size(node)
        return None if node is None else loader.construct_document(node)
    except (yaml.YAMLError, ValueError) as error:
        raise UserError(f"cannot read {where}: {error}") from None


def _check_expanded_size(root: yaml.Node | None) -> None:
    """Aliases can make a small file stand for a huge or an endless one."""
    waiting, count = [(root, 0)], 0
    while waiting:
        node, depth = waiting.pop()
        count += 1
        if depth > MAX_DEPTH or count + len(waiting) > MAX_VALUES:
            raise yaml.YAMLError(f"it expands past {MAX_VALUES:,} values or {MAX_DEPTH} levels")
        if isinstance(node, yaml.MappingNode):
            waiting += [(each, depth + 1) for pair in node.value for each in pair]
        elif isinstance(node, yaml.SequenceNode):
            waiting += [(each, depth + 1) for each in node.value]


def dump_yaml(document: Any) -> str:
    return yaml.dump(
        document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, default_flow_style=None
    )


class _Dumper(yaml.SafeDumper):
    """Quotes text that `parse_yaml` would take for a number."""


_Dumper.add_implicit_resolver("tag:yaml.org,2002:float", _NUMBER, list("+-.0123456789"))


def parse_assignment(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise UserError(f"--set takes KEY=VALUE, such as budget.minutes=5, and not {text!r}")
    return key.strip(), parse_yaml(value, f"--set {key}")


def assigned(document: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """A copy with dotted keys set. A number picks an item of a list, as in `stages.0.name`."""
    result = copy.deepcopy(dict(document))
    for dotted, value in values.items():
        *path, last = re.sub(r"\[(\d+)\]", r".\1", dotted).split(".")
        place: Any = result
        for key in path:
            slot = _slot(place, key, dotted)
            if (place[slot] if isinstance(place, list) else place.get(slot)) is None:
                place[slot] = {}
            place = place[slot]
        place[_slot(place, last, dotted)] = value
    return result


def _slot(place: Any, key: str, dotted: str) -> Any:
    if isinstance(place, dict):
        return key
    if not isinstance(place, list):
        raise UserError(f"cannot set {dotted}: what comes before {key!r} is the value {place!r}")
    if not key.isdecimal() or int(key) >= len(place):
        raise UserError(f"cannot set {dotted}: that list has items 0 to {len(place) - 1}")
    return int(key)


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    result = dict(base)
    for key, value in changes.items():
        both = isinstance(value, dict) and isinstance(result.get(key), dict)
        result[key] = merged(result[key], value) if both else value
    return result


def flattened(value: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Dotted keys and their values. Lists of plain values stay whole."""
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for key, item in value.items():
            yield from flattened(item, f"{prefix}.{key}" if prefix else str(key))
    else:
        yield prefix, value
