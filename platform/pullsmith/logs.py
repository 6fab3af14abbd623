"""Log lines for people or for programs, with the run's id and without secrets."""

import json
import logging
import os
import re
from datetime import UTC, datetime

from runs import log_context
from workspaces.redaction import REDACTED, Redactor

_SECRET_VARIABLE = re.compile(r"(PULLSMITH|E2B|DAYTONA|AWS)_.*(KEY|SECRET|PASSWORD|TOKEN)")

# What gives a secret away even if nobody here knows its value.
_LOOKS_SECRET = re.compile(
    r"""(?<=://)[^/\s:@]*:[^/\s]+(?=@)
    | (?<=\bBearer\ )[\w.~+/=-]{12,} | (?<=\bBasic\ )[A-Za-z0-9+/=]{16,}
    | \b(gh[pousr]_|github_pat_|sk-|xox[a-z]-)[\w-]{16,}
    | \b[a-z]{2,9}_(?=[\w-]*[A-Z])[\w-]{43}(?![\w-])
    | (?<=hooks\.slack\.com/)\S+
    | -----BEGIN\ [A-Z ]*PRIVATE\ KEY-----[\s\S]*?(-----END\ [A-Z ]*-----|\Z)
    """,
    re.VERBOSE,
)


class Formatter(logging.Formatter):
    def __init__(self, *, as_json: bool, host: str) -> None:
        super().__init__()
        self._as_json, self._host = as_json, host
        values = [value for name, value in os.environ.items() if _SECRET_VARIABLE.match(name)]
        self._ours = Redactor(part.strip() for value in values for part in value.split(","))

    def format(self, record: logging.LogRecord) -> str:
        subject = log_context.subject.get()
        message = self._redact(record.getMessage())
        trace = self._redact(self.formatException(record.exc_info)) if record.exc_info else ""
        if not self._as_json:
            run = f" run={subject.run_id}" if subject else ""
            head = f"{self.formatTime(record)} {record.levelname} {record.name}{run}"
            return f"{head}: {message}\n{trace}".rstrip("\n")
        fields = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "host": self._host,
            "role": os.environ.get("PULLSMITH_ROLE", "supervisor"),
            "run": subject.run_id if subject else "",
            "message": message,
            "traceback": trace,
        }
        return json.dumps({name: value for name, value in fields.items() if value})

    def _redact(self, text: str) -> str:
        if subject := log_context.subject.get():
            try:
                text = subject.redactor().redact(text)
            except Exception:  # it may need the database, whose failure is what is being logged
                text += " (The run's own secrets could not be looked up.)" if text else ""
        return _LOOKS_SECRET.sub(REDACTED, self._ours.redact(text))
