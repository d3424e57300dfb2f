"""Turns pydantic's findings into messages that give the place and the nearest valid name."""

from __future__ import annotations

import difflib
import re
import reprlib
import typing
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from rl_service.errors import UserError

Model = TypeVar("Model", bound=BaseModel)


def validated(model: type[Model], document: Any, place: str = "") -> Model:
    try:
        return model.model_validate(document)
    except ValidationError as error:
        found = [each for each in error.errors() if each["type"] != "default_factory_not_called"]
        lines = dict.fromkeys(_describe(model, each, place) for each in found[:20])
        raise UserError("\n".join(lines)) from None


def suggestion(word: object, valid: Iterable[str]) -> str:
    names = list(valid)
    if nearest := difflib.get_close_matches(str(word).lower(), names, 1):
        return f"Did you mean {nearest[0]!r}?"
    return f"Valid here: {', '.join(names)}."


def _describe(model: type[BaseModel], problem: Any, place: str) -> str:
    location, value = problem["loc"], problem["input"]
    where = ".".join(map(str, filter(lambda key: key != "", (place, *location)))) or "the config"
    if problem["type"] == "extra_forbidden":
        word, valid = location[-1], _model_at(model, location[:-1]).model_fields
        elsewhere = [key for key in _dotted_keys(model) if key.rpartition(".")[2] == word]
        if elsewhere and not difflib.get_close_matches(str(word), valid, 1, 0.8):
            return f"{where}: unknown key. Did you mean {f'{place}.{elsewhere[0]}'.strip('.')!r}?"
        return f"{where}: unknown key. {suggestion(word, valid)}"
    if problem["type"] == "missing":
        return f"{where}: this is required"
    if problem["type"] == "literal_error":
        choices = re.findall(r"'([^']*)'", problem["ctx"]["expected"])
        return f"{where}: {reprlib.repr(value)} is not valid. {suggestion(value, choices)}"
    if problem["type"] == "value_error":
        return f"{where}: {problem['ctx']['error']}"
    if problem["type"] == "model_type":
        return f"{where}: expected keys and values, got {reprlib.repr(value)}"
    return f"{where}: {problem['msg'].replace('Input should', 'should')}, got {reprlib.repr(value)}"


def _model_at(model: type[BaseModel], location: tuple[Any, ...]) -> type[BaseModel]:
    for key in location:
        if key in model.model_fields:
            model = next(_models_in(model.model_fields[key].annotation), model)
    return model


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from _models_in(argument)


def _dotted_keys(model: type[BaseModel]) -> Iterator[str]:
    yield from model.model_fields
    for name, field in model.model_fields.items():
        if typing.get_origin(field.annotation) not in (list, dict):
            for inner in _models_in(field.annotation):
                yield from (f"{name}.{key}" for key in _dotted_keys(inner))
