"""Random pull requests, read by the real reader and judged by an oracle that shares no code."""

import random
from collections import Counter
from datetime import datetime, timedelta

from runs.failures import Failure
from runs.modes.babysit.watching import watch
from tests.babysit.desk import BOT
from tests.standins.github.checks import CheckRun

SEEDS = range(300)
NAMES = ("tests", "lint", "build")
APPS = ("github-actions", "github-actions", "other-ci")
GOOD = ("SUCCESS", "NEUTRAL", "SKIPPED")
UNFINISHED = ("QUEUED", "IN_PROGRESS", "PENDING", "REQUESTED", "WAITING", "EXPECTED")
BAD = ("FAILURE", "CANCELLED", "STALE", "TIMED_OUT", "ACTION_REQUIRED", "UNHEARD_OF")
AUTHORS = (BOT, "coverage[bot]", "acme", "stranger", None)
ERRORS = (
    {"status": 502},
    {"drop": True},
    {"reply": {"errors": [{"type": "FORBIDDEN", "message": "No."}]}},
    {"reply": {"data": {"repository": None}, "errors": [{"message": "Timeout."}]}},
)


class World:
    """Each part is usually in order, so that many worlds are one defect away from clean."""

    def __init__(self, desk, seed):
        self.desk, self.pull, self.checks, self.sha = desk, desk.pull, desk.checks, desk.sha
        self.random, self.verdicts, self.errors = random.Random(seed), [], []
        self.pull.threads, self.pull.reviews, self.pull.comments = [], [], []
        self.checks.suites, self.checks.statuses, self.checks.requirements = {}, {}, []
        desk.github.reset_faults()
        self.add_threads()
        self.add_checks()
        self.add_remarks()
        self.add_trouble()

    def chance(self, share):
        return self.random.random() < share

    def add_threads(self):
        review = self.pull.add_review("acme")
        for _ in range(self.random.choice([0, 0, 1, 2, 3, 3, 3, 101])):
            self.pull.add_thread(BOT, "Done with.", review=review).resolved = True
        if self.pull.threads and self.chance(0.25):
            thread = self.random.choice(
                [self.pull.threads[-1], self.random.choice(self.pull.threads)]
            )
            thread.resolved, thread.outdated = False, self.chance(0.5)
            thread.comments[0].author = self.random.choice(AUTHORS)
            if self.chance(0.3):
                thread.reply(self.desk.login, "No.\n\n<!-- pullsmith:0:reply-1-x -->")

    def add_checks(self):
        choose = self.random.choice
        for number in range(choose([0, 0, 0, 0, 0, 0, 99])):
            self.checks.run(self.sha, f"filler {number}", workflow="Filler")
        for name in self.random.sample(NAMES, choose([0, 1, 2, 3])):
            app = choose(APPS)
            if self.chance(0.7):
                self.checks.require(name, ruleset=self.chance(0.5), app=choose([None, app]))
            for _ in range(choose([0, 1, 1, 1, 1, 2, 2, 3])):
                self.add_check(name, app if self.chance(0.85) else choose(APPS))
        if self.chance(0.04):
            self.checks.run(self.sha, "novelty", "UNHEARD_OF")
        if self.chance(0.15):
            self.checks.run(self.sha, "Review", choose(["SUCCESS", "QUEUED"]), app="reviewer")

    def add_check(self, name, app):
        choose, is_good = self.random.choice, self.chance(0.8)
        if app == "other-ci" and self.chance(0.5):
            state = "SUCCESS" if is_good else choose(["PENDING", "EXPECTED", "FAILURE", "ERROR"])
            self.checks.status(self.sha, name, state, creator=f"{app}[bot]")
        else:
            state = choose(GOOD if is_good else BAD + UNFINISHED[:-1])
            sha = self.sha if self.chance(0.9) else self.pull.base_sha
            place = choose([{}, {}, {}, {"workflow": "Nightly"}, {"event": "push"}])
            self.checks.run(sha, name, state, app=app, **place)

    def add_remarks(self):
        for _ in range(self.random.choice([1, 1, 2, 3])):
            author = BOT if self.chance(0.8) else self.random.choice([*AUTHORS, "reviewer"])
            sha = self.sha if self.chance(0.85) else self.pull.base_sha
            seconds = 5 if self.chance(0.85) else self.random.choice([0, -5])
            is_verdict = self.add_remark(author, sha, self.time(seconds))
            self.verdicts.append(is_verdict and (author, sha, seconds) == (BOT, self.sha, 5))

    def add_remark(self, author, sha, at):
        """Return whether it is of a kind that can be a verdict."""
        kind = self.random.choice(["review", "review", "comment", "edit", "draft", "note", "vague"])
        if kind in ("review", "draft"):
            state = "PENDING" if kind == "draft" else "COMMENTED"
            self.pull.add_review(author, "Fine.", state, commit_id=sha, created_at=at)
        elif kind == "edit":
            times = {"created_at": self.time(-60), "edited_at": at}
            self.pull.add_comment(author, f"Last reviewed: {sha}", editor=author, **times)
        else:
            bodies = {"comment": f"{sha[:7]} is fine.", "note": f"Reviewing {sha} now."}
            self.pull.add_comment(author, bodies.get(kind, "Fine."), created_at=at)
        return kind in ("review", "comment", "edit")

    def add_trouble(self):
        page = self.random.choice(["", '"after": ?"', '"after": ?"'])
        if self.chance(0.25):
            self.errors.append(self.desk.spoil(page, **self.random.choice(ERRORS)))
        elif page and self.chance(0.3):
            self.desk.spoil(page, action=lambda: self.pull.add_thread(BOT, "Between two pages."))

    def time(self, seconds):
        at = self.desk.watch.requested_at + timedelta(seconds=seconds)
        return datetime.strftime(at, "%Y-%m-%dT%H:%M:%SZ")

    def defects(self):
        """The oracle."""
        current = [check for check in self.checks.rollup(self.sha) if not is_superseded(check)]
        found = {
            "read error": any(error.hits for error in self.errors),
            "open thread": any(not thread.resolved for thread in self.pull.threads),
            "no verdict": not any(self.verdicts),
            "busy bot": any(c.app == "reviewer" and c.state in UNFINISHED for c in current),
            "required check": not all(is_met(rule, current) for rule in self.checks.requirements),
            "unknown state": any(c.state == "UNHEARD_OF" for c in self.checks.rollup(self.sha)),
        }
        return [name for name, is_found in found.items() if is_found]


def is_superseded(check):
    siblings = check.suite.runs if isinstance(check, CheckRun) else []
    return any(other.name == check.name and other.id > check.id for other in siblings)


def is_met(rule, checks):
    states = [c.state for c in checks if c.name == rule.name and rule.app in (None, c.app)]
    return bool(states) and all(state in GOOD for state in states)


def is_called_clean(run):
    try:
        watch(run)
    except Failure:
        return False
    return run.delivery.stop_reason == "clean"


def test_it_says_clean_exactly_when_the_oracle_finds_no_defect(desk):
    run, seen = desk.start().settle().run, Counter()
    pristine = run.progress.model_copy(deep=True)
    for seed in SEEDS:
        run.progress, run.delivery.stop_reason = pristine.model_copy(deep=True), None
        world = World(desk, seed)

        is_clean, defects = is_called_clean(run), world.defects()

        assert is_clean == (not defects), (seed, defects)
        assert not ("required check" in defects and run.delivery.checks_green), seed
        assert not ("open thread" in defects and run.delivery.threads_clean), seed
        if len(defects) < 2:
            seen[defects[0] if defects else "clean"] += 1
    assert len(seen) == 7, f"Each defect must also occur alone: {seen}"
