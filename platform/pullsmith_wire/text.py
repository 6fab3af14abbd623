import re

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def storable(text: str) -> str:
    """Replace NUL and lone surrogates, which PostgreSQL rejects."""
    return _UNSTORABLE.sub("\ufffd", text)


def shorten(text: str, limit: int) -> str:
    """Keep both ends: a command's first lines say what it did, its last how that went."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[… cut …]\n{text[-half:]}"
