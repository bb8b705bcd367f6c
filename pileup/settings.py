"""Validated settings from YAML files and `a.b=c` overrides."""

from collections.abc import Callable, Iterable, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any, Self

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_serializer, model_validator

from pileup.errors import PileupError, unknown_name
from pileup.execution.outputs import PathLike


class Settings(BaseModel):
    """Immutable settings that reject unknown keys and suggest the nearest."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def sections(cls, values: Mapping[str, Any]) -> Mapping[str, type[Settings]]:
        """The keys whose class depends on other values or on what is registered."""
        return {}

    @model_validator(mode="before")
    @classmethod
    def _reject_unknown_keys(cls, values: Any) -> Any:
        if values is None:  # a section whose lines are all commented out
            return {}
        if not isinstance(values, Mapping):
            return values
        try:
            sections = cls.sections(values)
            known = [*(field.alias or name for name, field in cls.model_fields.items()), *sections]
            if unknown := [key for key in values if key not in known]:
                raise unknown_name("key", str(unknown[0]), known)
            return {key: sections[key].parse(each, key) if key in sections else each for key, each in values.items()}
        except PileupError as error:
            raise ValueError(str(error)) from None  # so that pydantic adds the place

    @classmethod
    def parse(cls, values: Any, origin: object = "settings") -> Self:
        """Validate `values`; an error names `origin` and the key."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            first = error.errors()[0]
            key = ".".join(map(str, first["loc"]))
            ours = first["type"] == "value_error"
            cause = first["ctx"]["error"] if ours else f"{first['msg']}, not {first['input']!r}."
            cause = "This key is required." if first["type"] == "missing" else cause
            raise PileupError(": ".join(str(part) for part in (origin, key, cause) if part)) from None


class Sparse(Settings):
    """Settings whose defaults all mean "do nothing", and are left out when they are written."""

    @model_serializer(mode="wrap")
    def _without_defaults(self, serialise: Callable[[Self], dict[str, Any]]) -> dict[str, Any]:
        fields = type(self).model_fields
        return {key: value for key, value in serialise(self).items() if getattr(self, key) != fields[key].default}


class _StrictLoader(yaml.SafeLoader):
    """PyYAML keeps the last of two equal keys without a word, and reads 010 as eight."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        for position, (key, _) in enumerate(node.value):
            if key.value in keys[:position]:
                raise yaml.MarkedYAMLError(problem=f"the key {key.value!r} appears twice", problem_mark=key.start_mark)
        return super().construct_mapping(node, deep)

    def construct_decimal(self, node: yaml.ScalarNode) -> int | str:
        return int(node.value) if node.value.lstrip("+-").replace("_", "").isdigit() else node.value


_StrictLoader.add_constructor("tag:yaml.org,2002:int", _StrictLoader.construct_decimal)


def _parse_yaml(text: bytes | str, origin: object) -> Any:
    try:
        return yaml.load(text, _StrictLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise PileupError(f"{origin}{line}: not valid YAML: {error.problem}.") from None
    except yaml.YAMLError:
        raise PileupError(f"{origin}: not a text file in UTF-8. Save it as UTF-8.") from None


def read_yaml(path: PathLike) -> dict[str, Any]:
    """The mapping in a YAML file."""
    try:
        values = _parse_yaml(Path(path).read_bytes(), path)
    except OSError as error:
        raise PileupError(f"{path}: {error.strerror}.") from None
    if not isinstance(values, dict | None):
        raise PileupError(f"{path}: expected lines of the form 'key: value'.")
    return values or {}


def read_shipped(name: str) -> dict[str, Any]:
    """A YAML file of the package's configs/."""
    return read_yaml(str(files("pileup.configs") / f"{name}.yaml"))


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """Turn `--set a.b=c` arguments into {"a.b": c}."""
    values = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise PileupError(f"--set {assignment}: expected KEY=VALUE, as in --set strurw.strength=0.5.")
        values[key.strip()] = _parse_yaml(text, f"--set {assignment}")
    return values


def merged(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Nested mappings laid over one another, the last on top. A key 'a.b' addresses b inside a."""
    result: dict[str, Any] = {}
    for layer in layers:
        for dotted, value in layer.items():
            key, _, rest = str(dotted).partition(".")
            value = {rest: value} if rest else value
            below = result.get(key)
            if value is None and isinstance(below, Mapping):  # a section whose lines are all commented out
                continue
            if isinstance(value, Mapping):
                value = merged(below if isinstance(below, Mapping) else {}, value)
            result[key] = value
    return result
