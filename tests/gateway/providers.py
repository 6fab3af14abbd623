"""A model of each API family, and errors in their providers' own shapes."""

FAMILIES = [
    ("anthropic", "claude-sonnet-4-6"),
    ("openai", "gpt-5.4"),
    ("groq", "openai/gpt-oss-120b"),
    ("mistral", "mistral-medium-latest"),
    ("google", "gemini-2.5-flash"),
]

GEMINI_WORDS = "You exceeded your current quota, please check your plan and billing details."
NO_CREDIT = {
    "error": {"message": GEMINI_WORDS, "type": "insufficient_quota", "code": "insufficient_quota"}
}


def gemini_429(quota, *, value=10, delay="37s"):
    violation = {"quotaId": quota, "quotaDimensions": {"model": "m"}, "quotaValue": str(value)}
    details = [
        {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [violation]},
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay},
    ]
    error = {"code": 429, "message": GEMINI_WORDS, "status": "RESOURCE_EXHAUSTED"}
    return {"error": error | {"details": details}}
