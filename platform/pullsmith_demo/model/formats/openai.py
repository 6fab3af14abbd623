"""What OpenAI's two formats have in common."""

BAD_KEY = "Incorrect API key provided."
MODELS = {
    "object": "list",
    "data": [{"id": "scripted", "object": "model", "created": 0, "owned_by": "system"}],
}
ERROR_CODES = {401: "invalid_api_key", 429: "rate_limit_exceeded"}


def key_in(headers):
    scheme, _, key = headers.get("Authorization", "").partition(" ")
    return key if scheme.lower() == "bearer" else None


def error(status, message):
    kind = "server_error" if status >= 500 else "invalid_request_error"
    code = ERROR_CODES.get(status)
    return {"error": {"message": message, "type": kind, "param": None, "code": code}}
