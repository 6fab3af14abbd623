"""Whether a review bot has really finished with the current commit."""

import re
from dataclasses import dataclass

from runs.github.pull_state import PullState, Remark
from runs.models.babysit import Watch
from runs.models.settings import Settings

_SHA = re.compile(r"\b[0-9a-f]{7,40}\b")

# Bots announce themselves, or decline, in comments that name the commit too.
_NOT_A_VERDICT = re.compile(
    r"\b((?<!finished )(?<!done )(?<!after )(reviewing(?! files that changed)|analy[sz]ing)"
    r"|currently processing|in progress|working on (it|this)"
    r"|(starting|started|running|queued) (a |the |my )?(code )?(review|analysis)"
    r"|review (has |was |is )?(started|queued|triggered|skipped|failed|paused|underway)"
    r"|will review|rate limit(ed| exceeded))\b",
    re.IGNORECASE,
)
_OPENING = 500  # characters; further down, a finished review may use any of these words


@dataclass(frozen=True)
class Reviewers:
    logins: tuple[str, ...]
    mentioned: tuple[str, ...]

    @classmethod
    def of(cls, settings: Settings) -> "Reviewers | None":
        if settings.review_signal == "none":
            return None
        logins = (
            login.lower().lstrip("@").removesuffix("[bot]") for login in settings.reviewer_logins
        )
        names = (re.split(r"[^\w-]", mention[1:])[0] for mention in settings.reviewer_mentions)
        return cls(tuple(logins), tuple(name.lower() for name in names if name))

    def include(self, login: str) -> bool:
        return (
            login in self.logins if self.logins else any(name in login for name in self.mentioned)
        )


def is_reviewed(pull: PullState, watch: Watch, reviewers: Reviewers) -> bool:
    busy = {check.owner.removesuffix("[bot]") for check in pull.checks if check.state == "pending"}
    return watch.requested_at is not None and any(
        reviewers.include(remark.login)
        and remark.login not in busy
        and remark.at > watch.requested_at
        and _is_about(remark, watch.head_sha)
        for remark in pull.remarks
    )


def _is_about(remark: Remark, sha: str) -> bool:
    if remark.reviewed_sha is not None:
        return remark.reviewed_sha == sha
    names_it = any(sha.startswith(word) for word in _SHA.findall(remark.body.lower()))
    return names_it and not _NOT_A_VERDICT.search(remark.body[:_OPENING])
