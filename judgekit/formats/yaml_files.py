"""Reads the YAML that people write: job files and rubrics."""

import json
import re
from pathlib import Path
from typing import Any

import yaml

from judgekit.errors import InputError
from judgekit.formats import files

MOST_CHARACTERS = 2**20
MOST_VALUES = 100_000
MOST_NESTING = 50
_REST_OF_QUESTION = re.compile(r" #[^\r\n]*[?？] *(?:[\r\n\0])")
_JSON_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_ADVICE = {
    "'\\t'": " Use spaces, not tabs.",
    "escape": " Put a path with backslashes in single quotes.",
    "end of stream": " Close the quote.",
    "expected ':'": " Write `name: value`, with a plain space after the colon.",
    "mapping values": " Check the indent and the space after each colon, and quote a value that holds a colon.",
}


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, and leaves as text what only looks like a date, a boolean or a number."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        if isinstance(node, yaml.MappingNode):
            _refuse_repeated_keys(node)
            for key, value in node.value:
                if key.value == "json_schema":
                    _keep_numbers(value)
        return super().construct_mapping(node, deep)


def _refuse_repeated_keys(node: yaml.MappingNode) -> None:
    seen = set()
    for key, _ in node.value:
        if isinstance(key, yaml.ScalarNode) and key.value != "<<":
            name = key.value.replace("-", "_")  # a job reads both spellings as one key
            if name in seen:
                raise yaml.MarkedYAMLError(problem=f'"{key.value}" is given twice', problem_mark=key.start_mark)
            seen.add(name)


def _keep_numbers(node: yaml.Node) -> None:
    """No field's type says where a JSON Schema wants a number, so there 0.50 and 1e3 can't be left as text."""
    if isinstance(node, yaml.ScalarNode):
        if node.style is None and _JSON_NUMBER.fullmatch(node.value):
            node.tag = "json-number"
    elif isinstance(node, yaml.MappingNode):
        for _, value in node.value:
            _keep_numbers(value)
    else:
        for value in node.value:
            _keep_numbers(value)


def _text(loader: _Loader, node: yaml.ScalarNode) -> str:
    """YAML would read `Does it cite rule #3?` as "Does it cite rule" and a comment."""
    text, end = loader.construct_scalar(node), node.end_mark
    is_unfinished = node.style is None and " " in text and text[-1] not in ".?？"
    if is_unfinished and _REST_OF_QUESTION.match(end.buffer or "", end.pointer):
        problem = "a # starts a comment, which cuts this question short. Put the whole text in quotes"
        raise yaml.MarkedYAMLError(problem=problem, problem_mark=end)
    return text


def _number(loader: _Loader, node: yaml.ScalarNode) -> Any:
    """1.10 and 007 stay text, so that an id or a revision survives. Pydantic reads them where a number is wanted."""
    read = loader.construct_yaml_int if node.tag.endswith("int") else loader.construct_yaml_float
    number = read(node) if node.value else None
    return number if str(number) == node.value else node.value


def _boolean(loader: _Loader, node: yaml.ScalarNode) -> Any:
    """Yes, no, on and off stay text."""
    return {"true": True, "false": False}.get(str(node.value).lower(), node.value)


_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)
_Loader.add_constructor("json-number", lambda _, node: json.loads(node.value))
_Loader.add_constructor("tag:yaml.org,2002:str", _text)
_Loader.add_constructor("tag:yaml.org,2002:int", _number)
_Loader.add_constructor("tag:yaml.org,2002:float", _number)
_Loader.add_constructor("tag:yaml.org,2002:bool", _boolean)


def read_yaml(path: Path) -> dict[str, Any]:
    text = files.read_text(path, MOST_CHARACTERS)
    try:
        _check_size(text, path)
        data = yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, path) from None
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{path}: not valid YAML: {error}.") from None
    if not isinstance(data, dict):
        raise InputError(f"{path} must hold `name: value` lines.")
    return data


def _syntax_error(error: yaml.MarkedYAMLError, path: Path) -> InputError:
    mark = error.problem_mark
    if isinstance(error, yaml.scanner.ScannerError) and error.context_mark:
        mark = error.context_mark  # an unclosed quote or a missing colon is noticed lines after it begins
    where = f"{path}, line {mark.line + 1}" if mark else str(path)
    advice = next((advice for cause, advice in _ADVICE.items() if cause in str(error.problem)), "")
    return InputError(f"{where}: not valid YAML: {error.problem}.{advice}")


def _check_size(text: str, path: Path) -> None:
    """Counts values as if aliases were written out, which a few lines can make billions of."""
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    values = 0
    for event in yaml.parse(text):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values))
            sizes[event.anchor] = MOST_VALUES  # an alias inside its own anchor never ends
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = values - before
        values += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if values > MOST_VALUES or len(opened) > MOST_NESTING:
            raise InputError(
                f"{path} is past the limits of {MOST_VALUES:,} values and {MOST_NESTING} levels of nesting."
            )
