"""An OpenAPI document as a set of sentences, so that two can be compared."""


def promises(document):
    """What a client may rely on: each route, parameter, field, type and choice."""
    return {line for line, is_demand in _lines(document) if not is_demand}


def demands(document):
    """What a client must send."""
    return {line for line, is_demand in _lines(document) if is_demand}


def _lines(document):
    schemas = document["components"]["schemas"]
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            route = f"{method.upper()} {path}"
            yield f"{route} is named {operation['operationId']}", False
            for place, schema in _parts(operation):
                for line, is_demand in _walk(schema, f"{route} {place}", schemas):
                    if not (is_demand and place.startswith("reply")):
                        yield line, is_demand


def _parts(operation):
    for one in operation.get("parameters", ()):
        required = [one["name"]] if one.get("required") else []
        yield one["in"], {"properties": {one["name"]: one["schema"]}, "required": required}
    for kind, body in operation.get("requestBody", {}).get("content", {}).items():
        yield f"body {kind}", body.get("schema", {})
    for status, reply in operation["responses"].items():
        for kind, body in reply.get("content", {"empty": {}}).items():
            yield f"reply {status} {kind}", body.get("schema", {})


def _walk(schema, place, schemas, above=()):
    yield place, False
    if (name := schema.get("$ref", "").rpartition("/")[2]) and name not in above:
        yield from _walk(schemas[name], place, schemas, (*above, name))
    if "type" in schema:
        yield f"{place} may be of type {schema['type']}", False
    yield from ((f"{place} may be {choice!r}", False) for choice in schema.get("enum", ()))
    yield from ((f"{place} needs {field}", True) for field in schema.get("required", ()))
    for suffix, part in _children(schema):
        yield from _walk(part, place + suffix, schemas, above)


def _children(schema):
    yield from ((f".{name}", part) for name, part in schema.get("properties", {}).items())
    yield from (("", part) for key in ("anyOf", "oneOf", "allOf") for part in schema.get(key, ()))
    if "items" in schema:
        yield "[]", schema["items"]
