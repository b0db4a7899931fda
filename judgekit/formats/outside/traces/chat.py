"""The messages that traces hold, in any SDK's shape, as OpenAI Chat messages."""

import json
from typing import Any

from judgekit.formats import json_rows
from judgekit.formats.sheets import Row

_TEXT = ("text", "input_text", "output_text")
_MEDIA = ("image", "image_url", "input_image", "audio", "input_audio", "file", "input_file", "document", "blob", "uri")
_REASONING = ("reasoning", "thinking", "redacted_thinking")
_CALLS = ("tool_call", "tool_use", "function_call")
_RESULTS = ("tool_call_response", "tool_result", "function_call_output")
_ROLES = {"human": "user", "ai": "assistant", "model": "assistant", "developer": "system"}


def decoded(value: Any) -> Any:
    """Attributes hold objects and lists as JSON text."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        try:
            return json_rows.parse(value)
        except ValueError:
            return value
    return value


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def first_of(record: Row, *keys: str) -> Any:
    return next((record[key] for key in keys if record.get(key) is not None), None)


def messages(items: list[Row], default_role: str) -> list[Row]:
    converted: list[Row] = []
    for item in items:
        for message in _split(item, default_role):
            if converted and _is_same_turn(converted[-1], message):
                earlier = converted.pop()
                parts = _parts(earlier["content"]) + _parts(message["content"])
                message = _message("assistant", parts, earlier.get("tool_calls", []) + message.get("tool_calls", []))
            converted.append(message)
    return converted


def recorded(value: Any, role: str) -> list[Row]:
    """A free-form input or output: the messages that it holds, or else one message with all of it."""
    if value is None:
        return []
    given = decoded(value)
    if isinstance(given, dict) and isinstance(given.get("choices"), list) and role == "assistant":
        given = [choice.get("message") if isinstance(choice, dict) else choice for choice in given["choices"]]
    items = given if isinstance(given, list) else [given]
    if items and all(map(_is_message, items)):
        return messages(items, role)
    return [{"role": role, "content": _content(value)}]


def visible(message: Row) -> list[Row]:
    """A message's parts, less its reasoning."""
    return [part for part in _parts(message["content"]) if part.get("type") not in _REASONING]


def tool_call(call_id: Any, name: Any, arguments: Any) -> Row:
    # Written afresh, since each library spaces the same arguments differently.
    written = "" if arguments is None else as_text(decoded(arguments))
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": written}}


def tool_result(call_id: Any, result: Any, *, is_error: bool = False) -> Row:
    message = {"role": "tool", "tool_call_id": call_id, "content": _content(result)}
    return message | {"is_error": True} if is_error else message


def tool_definition(tool: Row) -> Row:
    """A provider's built-in tool, which has no name, stays as it is."""
    details = tool["function"] if isinstance(tool.get("function"), dict) else tool
    if "name" not in details:
        return tool
    function = {
        "name": details["name"],
        "description": details.get("description"),
        "parameters": first_of(details, "parameters", "input_schema"),
    }
    return {"type": "function", "function": {key: value for key, value in function.items() if value is not None}}


def _is_message(item: Any) -> bool:
    if not isinstance(item, dict):
        return False
    if "role" in item:
        return not item.keys().isdisjoint(("content", "parts", "tool_calls", "function_call", "refusal"))
    kind = str(item.get("type"))
    return kind in (*_CALLS, *_RESULTS, *_REASONING) or kind.endswith(("_call", "_call_output"))


def _is_same_turn(earlier: Row, later: Row) -> bool:
    """The Responses API lists a turn's reasoning, text and calls one by one."""
    return earlier["role"] == later["role"] == "assistant" and ("tool_calls" in later or not visible(earlier))


def _split(item: Row, default_role: str) -> list[Row]:
    """One message, after any tool results that it held."""
    if "role" not in item and item.get("type"):
        item = {"role": "assistant", "content": [item]}  # an item of the Responses API
    role = str(item.get("role") or default_role).lower()
    content = first_of(item, "parts", "content")
    if role == "tool" and "parts" not in item:
        failed = bool(item.get("is_error")) or item.get("status") == "error"
        return [tool_result(item.get("tool_call_id"), content, is_error=failed)]
    calls = [_call(call) for call in item.get("tool_calls") or ()]
    if item.get("function_call"):
        calls.append(_call(item["function_call"]))
    parts, results = [], []
    for part in _parts(content) + _parts(item.get("refusal")):
        if part.get("type") in _RESULTS:
            call_id = first_of(part, "call_id", "tool_use_id", "id")
            result = first_of(part, "response", "result", "output", "content")
            results.append(tool_result(call_id, result, is_error=bool(part.get("is_error"))))
        elif part.get("type") not in _CALLS:
            parts.append(part)
        elif (call := _call(part)) not in calls or not call["id"]:  # some libraries list a call in both places
            calls.append(call)
    if item.get("audio"):
        parts.append({"type": "audio", "audio": item["audio"]})
    if results and not parts and not calls:
        return results
    return [*results, _message(_ROLES.get(role, role), parts, calls)]


def _call(call: Row) -> Row:
    details = call["function"] if isinstance(call.get("function"), dict) else call
    arguments = first_of(details, "arguments", "input", "args")
    return tool_call(first_of(call, "call_id", "id"), details.get("name"), arguments)


def _message(role: str, parts: list[Row], calls: list[Row]) -> Row:
    message = {"role": role, "content": _joined(parts)}
    return message | {"tool_calls": calls} if calls else message


def _joined(parts: list[Row]) -> str | list[Row]:
    if all(part.get("type") == "text" for part in parts):
        return "\n".join(part["text"] for part in parts)
    return parts


def _content(value: Any) -> str | list[Row]:
    """Any value as content. Data may have a "type" of its own, so only the known types count as parts."""
    given = decoded(value)
    parts = given if isinstance(given, list) else [given]
    kinds = [part.get("type") if isinstance(part, dict) else None for part in parts]
    is_text = parts and all(kind in _TEXT and "text" in part for kind, part in zip(kinds, parts, strict=True))
    if is_text or any(kind in _MEDIA for kind in kinds):
        return _joined(_parts(parts))
    return "" if value is None else as_text(value)


def _parts(content: Any) -> list[Row]:
    if content is None or content == "":
        return []
    return [_part(part) for part in (content if isinstance(content, list) else [content])]


def _part(part: Any) -> Row:
    """A part that we don't know keeps its type, so that it is refused later and not lost."""
    if not isinstance(part, dict):
        return {"type": "text", "text": as_text(part)}
    kind, text = part.get("type"), first_of(part, "text", "content")
    if kind in (*_TEXT, None) and isinstance(text, str):
        return {"type": "text", "text": text}
    if kind in _TEXT:
        return {"type": "text", "text": "" if text is None else as_text(text)}
    if kind == "reasoning":
        pieces = _parts(text or part.get("summary"))
        return {"type": "reasoning", "text": "\n".join(piece.get("text", "") for piece in pieces)}
    if kind in ("blob", "uri") and part.get("modality") == "image":
        url = part["uri"] if kind == "uri" else f"data:{part.get('mime_type') or 'image/*'};base64,{part['content']}"
        return {"type": "image_url", "image_url": {"url": url}}
    return part
