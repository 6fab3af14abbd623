from workspaces.errors import Conflict, Invalid

LONGEST_KEY = 255


class KeyReused(Conflict):
    def __init__(self) -> None:
        super().__init__("This Idempotency-Key was used before, for a different request.")


def check_key(key: str) -> str:
    if len(key) > LONGEST_KEY or not key.isprintable():
        raise Invalid({"Idempotency-Key": f"Use at most {LONGEST_KEY} printable characters."})
    return key
