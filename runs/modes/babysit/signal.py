"""Whether a review bot has really finished with the current commit."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from runs.forges.pull_state import PullState, Remark
from runs.models.settings import Settings
from runs.modes.babysit import bots
from runs.modes.babysit.bots import Meaning
from runs.modes.babysit.state import Watch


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
        return cls(tuple(logins), tuple(filter(None, map(name_in, settings.reviewer_mentions))))

    def include(self, login: str) -> bool:
        return (
            login in self.logins if self.logins else any(name in login for name in self.mentioned)
        )


class Signal(NamedTuple):
    """Where the reviewers stand with the current commit."""

    is_running: bool
    finished_at: datetime | None  # of the latest review that its bot has not taken back
    refusal: Remark | None  # the latest word of a bot that has failed or declines

    @property
    def retry_at(self) -> datetime | None:
        delay = self.refusal and bots.delay_named_in(self.refusal.body)
        return self.refusal.at + delay if self.refusal and delay else None


class _Word(NamedTuple):
    remark: Remark
    meaning: Meaning


def name_in(mention: str) -> str:
    return re.split(r"[^\w-]", mention[1:])[0].lower()


def signal_of(pull: PullState, watch: Watch, reviewers: Reviewers) -> Signal:
    logins = sorted({remark.login for remark in pull.remarks if reviewers.include(remark.login)})
    words = [word for login in logins if (word := _last_word(_words_of(login, pull, watch)))]
    said = {meaning: remark for remark, meaning in sorted(words, key=_order)}
    is_busy = any(c.state == "pending" and reviewers.include(c.owner) for c in pull.checks)
    return Signal(
        is_running=is_busy or Meaning.RUNNING in said,
        finished_at=said[Meaning.FINISHED].at if Meaning.FINISHED in said else None,
        refusal=said.get(Meaning.DECLINED),
    )


def _words_of(login: str, pull: PullState, watch: Watch) -> list[_Word]:
    return [
        _Word(remark, meaning)
        for remark in pull.remarks
        if remark.login == login
        and _may_be_about_head(remark, watch)
        and (meaning := bots.meaning_of(remark, watch.head_sha))
    ]


def _last_word(words: list[_Word]) -> _Word | None:
    status = max((w for w in words if bots.is_kept_current(w.remark)), key=_order, default=None)
    if status and status.meaning is Meaning.RUNNING:
        return status  # whatever the bot has posted since, more is to come
    if any(word.remark.kind != "reaction" for word in words):
        # A thumb names no commit, so it cannot overrule what the bot has written about this one.
        words = [w for w in words if w.remark.kind != "reaction" or w.meaning is Meaning.RUNNING]
    return max(words, key=_order, default=None)


def _order(word: _Word) -> tuple[datetime, int]:
    """GitHub's clock shows whole seconds. Within one, a start comes first and a refusal last."""
    return word.remark.at, (Meaning.RUNNING, Meaning.FINISHED, Meaning.DECLINED).index(word.meaning)


def _may_be_about_head(remark: Remark, watch: Watch) -> bool:
    is_recent = watch.requested_at is not None and remark.at >= watch.requested_at
    return is_recent or remark.sha is not None or bots.names(remark.body, watch.head_sha)
