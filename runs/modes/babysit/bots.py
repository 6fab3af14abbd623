"""What a review bot means by what it writes.

GitHub has no field for "I could not review": bots say so in a review or a comment, which often
names the commit. So a comment counts only if it says that the review is done, and a submitted
review counts unless it says that there was none.
"""

import html
import re
from datetime import timedelta
from enum import Enum, auto

from runs.forges.pull_state import Remark

CODEX = "chatgpt-codex-connector"
CODERABBIT = "coderabbitai"


class Meaning(Enum):
    FINISHED = auto()
    RUNNING = auto()
    DECLINED = auto()  # it has failed, has reached a limit, or will not review


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE | re.MULTILINE)


# The exact words of the known bots. These hold wherever they stand in a text.
_KNOWN_RUNNING = _any_of(r"<!--[^>]{0,80}review[ _]in[ _]progress")
_KNOWN_DECLINED = _any_of(
    r"<!--[^>]{0,80}(rate limited|failure) by coderabbit",
    r"^Copilot (encountered an error|(was unable|wasn.t able) to review (this|any))",
    r"^(<h3>|#+ )?Bugbot couldn.t run",
)
_KNOWN_FINISHED = _any_of(
    r"Actionable comments posted: \d",
    r"Didn.t find any major issues|Here are some automated review suggestions",
    r"Greptile (Summary|Overview)|<!-- greptile_summary|Confidence Score",
    r"\b[1-9]\d* files? reviewed",
    r"Bugbot (has )?(reviewed your changes|completed review)",
    r"^#+ Pull request overview|^Copilot reviewed [1-9]",
)

# The words of any other bot. Further down, a finished review may use them all about the code.
_OPENING = 500  # characters
_WITHOUT_DENIAL = r"((?!\b(no|not|never|will|when|once)\b|n.t\b)[^.\n]){0,60}"  # in one sentence
_DECLINED = _any_of(
    r"\brate.?limited\b|\b(limits?|quota|credits?)\b[^.\n]{0,30}\b(exceeded|reached|hit|exhausted)",
    r"\b(exceeded|reached|hit|out of|used all|insufficient)\b[^.\n]{0,50}\b(limit|quota|credit)",
    r"\b(unable|not able|n.t able|failed) to (\w+ ){0,3}(review|analy[sz]e|run|start|complete)",
    r"\b(cannot|can.t|could not|couldn.t|will not|won.t|did not|didn.t) (be )?"
    r"(review|analy[sz]e|run|start|complete|finish|process)",
    rf"\b(review|analysis|status|state)s?\b{_WITHOUT_DENIAL}"
    r"\b(failed|errored|skipped|paused|cancell?ed|aborted|declined|disabled|timed out|unavailable)",
    r"^\W*(failed|error|skipped|skipping)\b|\b(skipp(ed|ing)|declin(ed|ing)) (\w+ )?(review|PR)\b",
    r"something went wrong|encountered an error|an error occurred|internal error|try again",
    r"too (many (files|requests)|large|big)|no reviewable files|nothing to review|not reviewed",
    r"\b(trial|subscription) (has )?(ended|expired)|upgrade (your|to)\b|^To use \w+ here",
)
_RUNNING = _any_of(
    r"(?<!finished )(?<!done )(?<!after )\b(reviewing|analy[sz]ing)\b",
    r"currently processing|in.progress|working on (it|this)|will (be )?review|not yet reviewed",
    r"\b(starting|started|running|queued) (\w+ ){0,2}(review|analysis)",
    r"\b(review|analysis|status|state)\b[^.\n]{0,60}\b(running|started|queued|pending|underway)",
    r"^\W*(running|queued|pending)\b",
)
_FINISHED = _any_of(
    r"\b(last reviewed|reviewed commit|(finished|done) reviewing)\b",
    r"^\W*(I (have )?)?reviewed\b",
    rf"\breview\b{_WITHOUT_DENIAL}\b(completed?|finished|done)\b",
    r"\b(found no|no) (new |major )?(issues|problems|bugs|findings)\b",
)

_SHA = re.compile(r"(?<![\w-])[0-9a-f]{7,40}(?![\w-])")
_MARKUP = re.compile(r"<!--.*?-->|<[^<>]*>|[*`]|^[>#][># ]*|\[![A-Z]+\]", re.DOTALL | re.MULTILINE)
_LAST_REVIEWED = _any_of(r"(last reviewed|reviewed commit).*")
_CODEX_STATUS = _any_of("codex-review-state", "codex-pull-request-review-summary")
_CODEX_ENTRY = re.compile(r'"\w+_review":\s*\{[^{}]*\}|^\|.*\|', re.MULTILINE)
_CODERABBIT_CLEAN = re.compile(
    r"No actionable comments were generated.*?(?:between \w{40} and |"
    r'change_assessment_commit:"|"coveredCommitId":")(\w{40})',
    re.DOTALL,
)
_DELAY = _any_of(
    r"(?:wait|available in|try again in):? ((?:\d+ (?:hour|minute|second)s?[ ,and]*)+)"
)


def meaning_of(remark: Remark, head: str) -> Meaning | None:
    """None if it says nothing about a review of this commit."""
    if remark.sha not in (None, head):
        return None
    if remark.kind == "reaction":
        return _of_reaction(remark)
    if remark.kind == "check":  # a bot's check is green even when it skipped the review
        return Meaning.FINISHED if _KNOWN_FINISHED.search(remark.body) else None
    if remark.kind == "description":  # the rest of that text is the author's
        summary = remark.body.partition("<!-- greptile_comment -->")[2]
        return Meaning.FINISHED if _is_signed_for(summary, head) else None
    return _of_known_notice(remark.body) or _of_text(remark, head)


def is_kept_current(remark: Remark) -> bool:
    """Whether it is a status comment, which its bot edits when the state changes."""
    return bool(_CODEX_STATUS.search(remark.body) or _KNOWN_RUNNING.search(remark.body))


def names(text: str, sha: str) -> bool:
    return any(map(sha.startswith, _SHA.findall(text.lower())))


def opening(text: str) -> str:
    """The first words that a reader sees."""
    return _MARKUP.sub("", text).strip()[:_OPENING]


def delay_named_in(text: str) -> timedelta | None:
    """How long a bot that has reached a limit wants to be left alone."""
    if not (found := _DELAY.search(opening(text))):
        return None
    parts = re.findall(r"(\d{1,5}) (hour|minute|second)", found[1].lower())
    return timedelta(**{f"{unit}s": int(number) for number, unit in parts})


def _of_reaction(remark: Remark) -> Meaning | None:
    """Codex's thumb means that it found nothing. Another bot's may mean that it has heard."""
    meanings = {"+1": Meaning.FINISHED, "eyes": Meaning.RUNNING}
    return meanings.get(remark.body) if remark.login == CODEX else None


def _of_known_notice(body: str) -> Meaning | None:
    if _KNOWN_RUNNING.search(body):
        return Meaning.RUNNING
    return Meaning.DECLINED if _KNOWN_DECLINED.search(body) else None


def _of_text(remark: Remark, head: str) -> Meaning | None:
    if remark.kind == "review":
        return _of_review(remark)
    if _CODEX_STATUS.search(remark.body):
        return _of_codex_status(html.unescape(remark.body), head)
    if remark.login == CODERABBIT:
        return _of_coderabbit_comment(remark.body, head)
    return _of_comment(remark.body, head)


def _of_review(review: Remark) -> Meaning | None:
    if review.has_findings or _KNOWN_FINISHED.search(review.body):
        return Meaning.FINISHED
    if review.login == CODERABBIT and not review.body:
        return None  # it approves once its threads are resolved, without reading the new commit
    return _of_notice(review.body) or Meaning.FINISHED


def _of_comment(body: str, head: str) -> Meaning | None:
    if _KNOWN_FINISHED.search(body) and _is_signed_for(body, head):
        return Meaning.FINISHED
    if _SHA.search(opening(body)) and not names(body, head):
        return None
    if notice := _of_notice(body):
        return notice
    if _LAST_REVIEWED.search(body):
        return Meaning.FINISHED if _is_signed_for(body, head) else None
    named = _SHA.findall(body.lower())
    is_about_head = bool(named) and all(map(head.startswith, named))
    return Meaning.FINISHED if is_about_head and _FINISHED.search(opening(body)) else None


def _of_notice(body: str) -> Meaning | None:
    if _DECLINED.search(opening(body)):
        return Meaning.DECLINED
    return Meaning.RUNNING if _RUNNING.search(opening(body)) else None


def _of_codex_status(body: str, head: str) -> Meaning | None:
    """One comment, which Codex keeps editing, has an entry for each kind of review."""
    entries = [entry.lower() for entry in _CODEX_ENTRY.findall(body) or [body]]
    of_head = [entry for entry in entries if names(entry, head)]
    if any(re.search(r"running|queued|pending|in.progress", entry) for entry in of_head):
        return Meaning.RUNNING
    if not (of_code := [entry for entry in of_head if not re.search("security.review", entry)]):
        return None
    is_done = all("completed" in entry and "failed" not in entry for entry in of_code)
    return Meaning.FINISHED if is_done else Meaning.DECLINED


def _of_coderabbit_comment(body: str, head: str) -> Meaning | None:
    """It submits no review when it finds nothing, and says so in its summary instead."""
    if found := _CODERABBIT_CLEAN.search(body):
        return Meaning.FINISHED if found[1] == head else None
    is_summary = "summarize by coderabbit" in body or "walkthrough_start" in body
    # It acknowledges each mention, also one about a commit that it will not review a second time.
    is_receipt = re.search(r"Review (triggered|finished)|Already reviewed", body)
    return None if is_summary or is_receipt else _of_notice(body)


def _is_signed_for(body: str, head: str) -> bool:
    """The line that says which commit was reviewed names this one, whatever the rest names."""
    lines = [line[0] for line in _LAST_REVIEWED.finditer(body)]
    return bool(lines) and names(lines[-1], head)
