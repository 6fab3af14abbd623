"""What the tests of Review Code share."""

from pullsmith_demo.model import call


def numbered(count, **replaced):
    """`count` lines, where `at5="x"` replaces the fifth and `at5=None` deletes it."""
    lines = (replaced.get(f"at{number}", f"line {number}") for number in range(1, count + 1))
    return "".join(f"{line}\n" for line in lines if line is not None)


def open_pull(team, after, before=None, **options):
    if before:
        team.repo.commit("main", before)
    team.repo.commit("topic", after)
    return team.repo.open_pull("topic", **options)


def finding(path, line, body="This breaks.", **more):
    return {"path": path, "line": line, "body": body, **more}


def submit(*findings, body="My summary."):
    return call("submit_review", body=body, comments=list(findings))


def review(team, *replies, **settings):
    return team.run(*replies, **{"mode": "review", "pullNumber": 1, "task": ""} | settings)


def posted(run, pull):
    assert run.status == "succeeded", run
    [only] = pull.reviews
    return only
