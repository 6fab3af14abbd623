"""Brings the stand-ins to where the earlier release left its own."""

from pullsmith_demo.github.pulls import ReviewComment, Thread


def restore_github(github, release):
    """Return the pull request that Babysit watches."""
    facts = release.facts["github"]
    github.account_id(facts["login"])
    github.logins[facts["token"]] = facts["login"]
    github.quota(facts["login"], "graphql").limit = 10**6
    repo = github.add_repo("acme", facts["repo"])
    repo.grant(facts["token"], "write")
    repo.git("fetch", str(release.folder / "repository.bundle"), "refs/heads/*:refs/heads/*")
    pull = repo.open_pull("topic")
    _restore_discussion(pull, facts)
    return pull


def _restore_discussion(pull, facts):
    for comment in facts["comments"]:
        pull.add_comment(**comment)
    reviews = {review["id"]: pull.add_review(**review) for review in facts["reviews"]}
    for stored in facts["threads"]:
        comments = [_attach(reviews, **comment) for comment in stored["comments"]]
        fields = stored | {"comments": comments}
        pull.threads.append(Thread(pull=pull, path="app.py", line=1, **fields))


def _attach(reviews, review, created_at, **fields):
    comment = reviews[review].attach(ReviewComment(path="app.py", line=1, **fields))
    comment.created_at = created_at
    return comment
