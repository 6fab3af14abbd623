"""Rebuild the GitHub stand-in's schemas: `python -m tests.standins.regenerate_github_specs`.

Run it after adding a REST route, since the extract holds only the operations that are served.
"""

import gzip
import json
import subprocess
import tarfile
import tempfile
from pathlib import Path

from pullsmith_demo.github.rest.routing import ROUTES
from pullsmith_demo.github.specs import FOLDER, GRAPHQL, OPENAPI

OPENAPI_PACKAGE = "@octokit/openapi@24.0.0"
GRAPHQL_PACKAGE = "@octokit/graphql-schema@16.0.0"
KEPT_KEYWORDS = {"type", "enum", "required"}


def main():
    openapi, openapi_licence = download(OPENAPI_PACKAGE, "generated/api.github.com.json", "LICENSE")
    schema, schema_licence = download(GRAPHQL_PACKAGE, "schema.json", "LICENSE.md")
    write(OPENAPI, extract(json.loads(openapi)))
    write(GRAPHQL, json.loads(schema, object_hook=without_description))
    (FOLDER / "NOTICE").write_text(
        f"{OPENAPI.name} is an extract of {OPENAPI_PACKAGE}.\n\n{openapi_licence.strip()}\n\n\n"
        f"{GRAPHQL.name} is an extract of {GRAPHQL_PACKAGE}.\n\n{schema_licence.strip()}\n"
    )


def download(package, *names):
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["npm", "pack", "--silent", package], cwd=folder, check=True)
        with tarfile.open(next(Path(folder).glob("*.tgz"))) as archive:
            return [archive.extractfile(f"package/{name}").read().decode() for name in names]


def write(path, data):
    text = json.dumps(data, separators=(",", ":"), sort_keys=True)
    path.write_bytes(gzip.compress(text.encode(), mtime=0))


def without_description(node):
    return {key: value for key, value in node.items() if key != "description"}


def extract(openapi):
    operations = {}
    for route in ROUTES:
        operation = openapi["paths"][route.template][route.method.lower()]
        success = next(code for code in operation["responses"] if code[0] in "23")
        operations[route.name] = {
            "status": int(success),
            "request": body_schema(operation.get("requestBody"), openapi),
            "response": body_schema(operation["responses"][success], openapi),
        }
    return operations


def body_schema(body, openapi):
    content = body and body.get("content")
    return content and trim(content["application/json"]["schema"], openapi)


def trim(schema, openapi):
    """Inline references, drop the prose, and turn OpenAPI 3.0's `nullable` into JSON Schema."""
    if "$ref" in schema:
        return trim(openapi["components"]["schemas"][schema["$ref"].rpartition("/")[2]], openapi)
    parts = [trim(part, openapi) for part in schema.get("allOf", [])]
    if parts and all("properties" in part for part in parts):
        merged = {key: each for part in parts for key, each in part["properties"].items()}
        return {"type": ["object", "null"], "properties": merged}
    kept = {key: schema[key] for key in KEPT_KEYWORDS & schema.keys()}
    if "items" in schema:
        kept["items"] = trim(schema["items"], openapi)
    if "properties" in schema:
        kept["properties"] = {
            key: trim(each, openapi) for key, each in schema["properties"].items()
        }
    if choices := schema.get("oneOf") or schema.get("anyOf"):
        kept["anyOf"] = [trim(choice, openapi) for choice in choices]
    if schema.get("nullable") and "type" in kept:
        kept["type"] = [kept["type"], "null"]
    if schema.get("nullable") and "enum" in kept:
        kept["enum"] = [*kept["enum"], None]
    return kept


if __name__ == "__main__":
    main()
