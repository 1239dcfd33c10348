"""Describes a question's parameters for OpenAPI."""

from typing import Any

from hsrec_geo.server.questions import Question

_PAIRS = {"type": "array", "items": {"type": "string", "pattern": "="}}
_REFUSAL = {"type": "object", "properties": {"error": {"type": "string"}}, "required": ["error"]}
_REFUSALS = {"4XX": "A bad request", "503": "Overloaded, or unable to store events"}


def describe(question: type[Question], method: str) -> dict[str, Any]:
    """The operation that takes a question from the query or, in a POST, as JSON."""
    schema = question.model_json_schema()
    fields, body = schema["properties"], {}
    if "events" in fields:
        fields["events"]["items"] = schema.pop("$defs")["Action"]
    if method == "POST":
        body = {"requestBody": {"content": {"application/json": {"schema": schema}}}}
    required = schema.get("required", ()) if method == "GET" else ()
    parameters = [
        {"name": name, "in": "query", "required": name in required} | _in_query(field)
        for name, field in fields.items()
        if name != "events"
    ]
    content = {"application/json": {"schema": _REFUSAL}}
    responses = {key: {"description": x, "content": content} for key, x in _REFUSALS.items()}
    responses["200"] = {"description": "The answer", "content": {"application/json": {}}}
    about = {"operationId": method.lower() + question.__name__, "description": question.__doc__}
    return about | body | {"parameters": parameters, "responses": responses}


def _in_query(field: dict[str, Any]) -> dict[str, Any]:
    """A query has no null, and writes a dict as ``KEY=VALUE``."""
    schema = field.get("anyOf", [field])[0]
    schema = _PAIRS if schema["type"] == "object" else schema
    return {"description": field["description"], "schema": schema}
