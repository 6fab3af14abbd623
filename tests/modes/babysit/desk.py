"""Babysit's real steps against the stand-in, executed one by one in the test's own process."""

from datetime import timedelta

from django.utils import timezone

from runs.actions.start import start_run
from runs.engine.steps import take_step
from runs.models import Run, Status
from runs.modes.babysit.state import Round, RoundThread
from tests.modes.babysit.scenes import open_pull
from tests.support.team import FILES, unique

BOT = "reviewer[bot]"


class Desk:
    def __init__(self, owner, github):
        self.owner, self.github, self.login = owner, github, unique("dev")
        self.token = github.add_user(self.login)
        self.repo = github.add_repo("acme", unique("shop"), FILES)
        self.repo.grant(self.token)
        self.checks = self.repo.checks
        self.pull = open_pull(self.repo)
        self.sha = self.pull.head_sha

    def queue(self, **settings):
        defaults = {
            "mode": "babysit",
            "repo": self.repo.full_name,
            "pullNumber": self.pull.number,
            "reviewerMentions": "@reviewer",
            "githubToken": self.token,
            "apiKey": "sk-never-used-by-these-tests",
        }
        self.run = start_run(self.owner, defaults | settings)
        return self

    def start(self, **settings):
        return self.queue(**settings).look()

    def look(self):
        """Go on until the run waits, ends, or wants an agent."""
        for _ in range(20):
            self.step()
            if self.run.status != Status.RUNNING or self.run.phase == "fix":
                return self
        raise AssertionError(f"The run goes round in circles at {self.run.phase}.")

    def step(self):
        self.change(next_wake_at=timezone.now())
        take_step(str(self.run.pk))
        self.run = Run.objects.get(pk=self.run.pk)

    def change(self, **fields):
        Run.objects.filter(pk=self.run.pk).update(**fields)
        return self

    def run_out_of_time(self):
        return self.change(deadline_at=timezone.now()).look()

    def delay_by(self, **time):
        """As if the wait for GitHub had lasted this much longer."""
        delay = self.run.progress.delay
        delay.since, delay.not_before = delay.since - timedelta(**time), None
        return self.change(progress=self.run.progress).look()

    def pass_time(self):
        """Enough for the checks to have appeared, and for GitHub's clock to show it."""
        self.repo.clock_skew += 2
        self.watch.pinned_at -= timedelta(hours=1)
        return self.change(progress=self.run.progress)

    def settle(self):
        return self.pass_time().look()

    def review(self, login=BOT, body="Looks good.", **fields):
        self.pass_time()
        return self.pull.add_review(login, body, **fields)

    def finish_round(self, decisions, files=None):
        return self.decide(decisions, files).look()

    def decide(self, decisions, files=None):
        """Go on from where an agent has decided {thread: (classification, reply)} and pushed."""
        watch = self.watch
        entries = [_entry(thread, *decision) for thread, decision in decisions.items()]
        this = Round(number=len(watch.rounds) + 1, head_sha=self.sha, threads=entries, checks=[])
        if files:
            self.sha = this.pushed_sha = self.repo.commit(self.pull.head, files)
            watch.lagging_sha, watch.head_sha = watch.head_sha, self.sha
        watch.rounds.append(this)
        return self.change(progress=self.run.progress, phase="reply")

    def spoil(self, body_regex="", **fault):
        return self.github.inject(
            "POST", "/graphql", token=self.token, body_regex=body_regex, **fault
        )

    @property
    def watch(self):
        return self.run.progress.watch

    @property
    def outcome(self):
        """The stop reason, or "fix", or "waiting: " and what for."""
        if self.run.is_finished:
            return self.run.delivery.stop_reason or self.run.error.code
        if (delay := self.run.progress.delay) and delay.reason:
            return "waiting: GitHub"
        return "fix" if self.run.phase == "fix" else f"waiting: {self.watch.waiting_for}"

    @property
    def seconds_to_next_look(self):
        return (self.run.next_wake_at - timezone.now()).total_seconds()


def _entry(thread, classification, reply):
    return RoundThread(
        id=thread.node_id,
        path=thread.path,
        line=thread.line,
        url="",
        excerpt="",
        comments=len(thread.comments),
        has_person=not thread.comments[0].author.endswith("[bot]"),
        classification=classification,
        reply=reply,
    )
