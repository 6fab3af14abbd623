"""The review's text on GitHub."""

import re

from pullsmith_wire.text import shorten
from runs.forges.text import code_span, defuse
from runs.models import Review
from runs.models.review import Finding
from runs.modes.description import footer
from runs.modes.review.findings import unread_files

# These add up, with the agent's summary, to less than GitHub's 65,536 characters.
_ROOM_FOR_FINDINGS = 20_000
_ROOM_FOR_UNREAD = 18_000
_ROOM_FOR_SKIPPED = 3000

_OWN_PULL = (
    "This is a comment rather than a request for changes, because GitHub does not let an account "
    "request changes on its own pull request."
)


def comment(finding: Finding) -> str:
    text = defuse(finding.body)
    suggestions = re.findall(r"(`{3,})suggestion\b(.*?)\1", finding.body, re.DOTALL)
    if finding.side == "LEFT" or any(defuse(code) != code for _, code in suggestions):
        # One click would commit the invisible characters that defused it, or fail on deleted lines.
        text = text.replace("```suggestion", "```")
    gap = "\n\n" if text.startswith("```") else " "  # a fence counts only at the start of a line
    return f"**{finding.severity.capitalize()}.**{gap}{text}"


def summary(review: Review, *, explain_own_pull: bool) -> str:
    findings = review.verdict.findings
    repeated = sum(finding.placement == "repeated" for finding in findings)
    skipped = [f"{code_span(f.path)} ({f.skipped})" for f in review.changes.files if f.skipped]
    sections = [
        shorten(defuse(review.verdict.body), 20_000),
        _OWN_PULL if explain_own_pull else "",
        _other_findings([finding for finding in findings if finding.placement == "summary"]),
        f"Findings from earlier reviews that still hold: {repeated}." if repeated else "",
        _files(
            "Not read", [code_span(file.path) for file in unread_files(review)], _ROOM_FOR_UNREAD
        ),
        _files("Skipped", skipped, _ROOM_FOR_SKIPPED),
        footer(review.run, "Reviewed"),
    ]
    return "\n\n".join(filter(None, sections))


def _other_findings(findings: list[Finding]) -> str:
    entries = [f"{defuse(code_span(f'{one.path}:{one.line}'))}: {comment(one)}" for one in findings]
    if sum(map(len, entries)) > _ROOM_FOR_FINDINGS:
        entries = [shorten(entry, _ROOM_FOR_FINDINGS // len(entries)) for entry in entries]
    text = "\n\n".join(entries).replace("```suggestion", "```")
    return f"### Other findings\n\n{text}" if findings else ""


def _files(title: str, names: list[str], room: int) -> str:
    rows: list[str] = []
    for name in names:
        if (room := room - len(name) - 4) < 0:
            rows.append(f"- and {len(names) - len(rows)} more")
            break
        rows.append(f"- {defuse(name)}")
    listing = "\n".join(rows)
    heading = f"<summary>{title}: {len(names)} of the changed files</summary>"
    return f"<details>{heading}\n\n{listing}\n\n</details>" if names else ""
