"""Puts a review's findings at their lines in its diff."""

from typing import Any

from runs.models import Review
from runs.models.review import Finding
from runs.modes.review.findings import unread_files
from runs.views.run_page.diff import File, Line, read_diff
from runs.views.run_page.highlighting import highlight


def lay_out(review: Review) -> dict[str, Any]:
    files, findings = read_diff(review.diff), review.verdict.findings
    # The stored diff may be cut, and then a finding is listed rather than lost.
    listed = [one for one in findings if not (one.placement == "inline" and _place(one, files))]
    shown = [file for file in files if any(line.findings for line in file.lines)]
    for file in shown:
        highlight(file)
    return {
        "files": shown,
        "elsewhere": [one for one in listed if one.placement != "repeated"],
        "repeated": [one for one in listed if one.placement == "repeated"],
        "unread": unread_files(review),
        "skipped": [file for file in review.changes.files if file.skipped],
    }


def _place(finding: Finding, files: list[File]) -> bool:
    lines = [line for file in files if file.path == finding.path for line in file.lines]
    covered = [line for line in lines if _is_about(finding, line)]
    for line in covered:
        line.is_marked = True
    if covered:
        covered[-1].findings.append(finding)
    return bool(covered)


def _is_about(finding: Finding, line: Line) -> bool:
    number = line.old if finding.side == "LEFT" else line.new
    return number is not None and (finding.start_line or finding.line) <= number <= finding.line
