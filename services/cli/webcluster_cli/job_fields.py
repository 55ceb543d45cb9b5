"""A request's fields as command-line options, made from the schemas that declare them."""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal, TypeVar, get_args, get_origin

import click
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from webcluster.schemas import JobOptions

Command = TypeVar("Command", bound=Callable[..., Any])

_SHORT_FORMS = {"query": ["-q"]}


def field_options(model: type[BaseModel], *names: str) -> Callable[[Command], Command]:
    """An option for each of these fields, or for all. One that is not given is None, False or empty."""

    def decorate(command: Command) -> Command:
        for name in reversed(names or list(model.model_fields)):
            command = _option(name, model.model_fields[name])(command)
        return command

    return decorate


def given_fields(values: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a job's optional fields that were given, as the API takes them."""
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in values.items()
        if name in JobOptions.model_fields and value is not False and value not in (None, (), {})
    }


def pairs(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    if wrong := [pair for pair in given if "=" not in pair[1:]]:
        raise click.BadParameter(f"write {wrong[0]!r} as NAME=VALUE")
    return dict(pair.split("=", 1) for pair in given)


def _option(name: str, field: FieldInfo) -> Callable[[Command], Command]:
    types = list(_types_within(field.annotation))
    help = (field.description or "").replace("`", "")
    settings: dict[str, Any] = {}
    if any(isinstance(kind, type) and issubclass(kind, BaseModel) for kind in types):
        settings = {"multiple": True, "metavar": "NAME=VALUE", "callback": _typed_pairs}
    elif get_origin(field.annotation) is list:
        settings = {"multiple": True}
    elif choices := [choice for kind in types if get_origin(kind) is Literal for choice in get_args(kind)]:
        settings = {"type": click.Choice(choices), "metavar": "NAME"}
        help += f" One of {', '.join(choices)}."
    elif bool in types:
        settings = {"is_flag": True}
    else:
        settings = {"type": next((kind for kind in (int, float) if kind in types), str)}
    flag = name.replace("_", "-")
    if settings.get("multiple"):
        flag, help = flag.removesuffix("s"), f"{help} Repeatable."
    elif field.default and not field.is_required():
        help += f" Default: {field.default}."
    dashes = "--" if len(flag) > 1 else "-"
    return click.option(dashes + flag, *_SHORT_FORMS.get(name, ()), name, help=help, **settings)


def _types_within(annotation: Any) -> Iterator[Any]:
    yield annotation
    for inner in get_args(annotation):
        yield from _types_within(inner)


def _typed_pairs(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, Any]:
    return {name: _json_or_text(value) for name, value in pairs(context, option, given).items()}


def _json_or_text(value: str) -> Any:
    try:
        return json.loads(value)
    except ValueError:
        return value
