"""The one error that commands print instead of a traceback."""


class OperatorError(Exception):
    """Something that the operator can mend. The message gives the cause and the remedy."""


def last_line(output: str) -> str:
    """Where programs put the reason why they failed."""
    return output.strip().rpartition("\n")[2].strip() or "no reason was given"
