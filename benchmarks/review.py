"""Preparing the review of a 400-file pull request, against `git clone`; and memory by size."""

import shutil
import threading
import time
from contextlib import contextmanager, suppress

import psutil

from benchmarks import by_hand
from benchmarks.harness import finish, install, interleave, judge, memory_mb, time_of
from benchmarks.repositories import source_files
from pullsmith_demo.model import call, say
from tests.support.processes import runners, workers

SMALL, LARGE, CHANGED = 2000, 20_000, 400
REPLIES = (call("submit_review", body="Fine."), say("Done."))


def add_repo(team, size):
    files = source_files(size)
    repo = team.add_repo(files)
    changed = list(files)[:: size // CHANGED]
    repo.commit("topic", {path: files[path].replace("value_30", "renamed") for path in changed})
    repo.open_pull("topic")
    repo.git("repack", "-adq")
    return repo


def review(team, repo):
    """On a cold mirror. Prepared means that the agent has its task and can use its tools."""
    shutil.rmtree(team.server.data_dir / "mirrors", ignore_errors=True)
    script = team.script(*REPLIES)
    body = {"mode": "review", "repo": repo.full_name, "pullNumber": 1}
    start = time.time()
    run = finish(team.follow(team.post("/runs", body | {"modelCredential": script.credential})))
    return {"seconds": time_of(run.events("prompt")[0]) - start}


def clone(team, repo, scratch):
    team.repo, start = repo, time.time()
    checkout = by_hand.clone(team, scratch)
    seconds = time.time() - start
    shutil.rmtree(checkout.parent)
    return {"seconds": seconds}


def memory(team, repo):
    """Measured apart from the time, because looking takes a share of the processor."""
    with peaks(team.server) as found:
        review(team, repo)
    return found


def gits(server):
    """Those that work in a mirror."""
    everything = psutil.process_iter(["name", "cwd"], ad_value="")
    named = (process for process in everything if process.info["name"].startswith("git"))
    return [one for one in named if (one.info["cwd"] or "").startswith(str(server.data_dir))]


@contextmanager
def peaks(server):
    found, done = {"workers": 0, "runner": 0, "git": 0}, threading.Event()
    ours = workers(server)  # before any git or runner has inherited their role

    def watch():
        while not done.wait(0.01):
            groups = {"workers": ours, "runner": runners(server), "git": gits(server)}
            for name, processes in groups.items():
                with suppress(psutil.Error):
                    found[name] = max(found[name], memory_mb(processes))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield found
    finally:
        done.set()
        watcher.join()


def measure(verdicts):
    with install() as (team, scratch):
        small, large = add_repo(team, SMALL), add_repo(team, LARGE)
        got = interleave(ours=lambda: review(team, large), git=lambda: clone(team, large, scratch))
        ours, git = got["ours"]["seconds"], got["git"]["seconds"]
        verdicts.ratio("Seconds to prepare a review, and to clone", ours, git, at_most=2)
        got = interleave(small=lambda: memory(team, small), large=lambda: memory(team, large))
        for name in ("workers", "runner"):
            what = f"Peak MB of the {name}, at {LARGE} files and at {SMALL}"
            verdicts.ratio(what, got["large"][name], got["small"][name], at_most=1.1)
        print(f"Peak MB of git itself: {got['large']['git']:.0f} and {got['small']['git']:.0f}")


if __name__ == "__main__":
    judge(measure)
