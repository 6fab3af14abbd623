import pytest

from pullsmith_demo.github import CI, ReviewBot
from tests.test_standins.hub import REPO, open_hub

PULL = '{ repository(owner: "acme", name: "shop") { pullRequest(number: 1) { %s } } }'
THREADS = """reviewThreads(first: 100) { nodes {
  isResolved comments(first: 50) { nodes { author { __typename login } state viewerDidAuthor } }
} }"""
ROLLUP = """commits(last: 1) { nodes { commit { statusCheckRollup { state
contexts(first: 9) { nodes {
  ... on CheckRun { databaseId conclusion isRequired(pullRequestNumber: 1) }
} } } } } }"""
REPLY = """mutation($id: ID!) {
  addPullRequestReviewThreadReply(input: {pullRequestReviewThreadId: $id, body: "Done"}) {
    comment { state }
  }
}"""


@pytest.fixture
def hub(tmp_path):
    with open_hub(tmp_path) as hub:
        yield hub


def read(hub, fields):
    return hub.graphql(PULL % fields)["data"]["repository"]["pullRequest"]


def rollup(hub):
    return read(hub, ROLLUP)["commits"]["nodes"][0]["commit"]["statusCheckRollup"]


def test_a_bot_answers_a_mention_with_a_thread(hub):
    bot, _ = ReviewBot(hub.repo, ["Why?"]), hub.open_pull()
    hub.api.post(f"{REPO}/issues/1/comments", json={"body": bot.mention})
    [thread] = read(hub, THREADS)["reviewThreads"]["nodes"]
    assert thread["comments"]["nodes"][0]["author"] == {"__typename": "Bot", "login": "reviewer"}


def test_a_reply_hides_in_its_authors_pending_review(hub):
    pull = hub.open_pull()
    thread = pull.add_thread("acme", "Why?")
    pull.add_review("dev", state="PENDING")
    reply = hub.graphql(REPLY, id=thread.node_id)["data"]["addPullRequestReviewThreadReply"]
    assert reply["comment"]["state"] == "PENDING"
    hub.sign_in("other", "read")
    assert len(read(hub, THREADS)["reviewThreads"]["nodes"][0]["comments"]["nodes"]) == 1


def test_the_rollup_is_null_at_first_and_keeps_superseded_runs(hub):
    pull = hub.open_pull()
    assert rollup(hub) is None
    hub.repo.checks.require("tests", ruleset=True)
    runs = [hub.repo.checks.run(pull.head_sha, "tests", state) for state in ("FAILURE", "SUCCESS")]
    assert rollup(hub)["state"] == "FAILURE"
    assert rollup(hub)["contexts"]["nodes"] == [
        {"databaseId": run.id, "conclusion": run.state, "isRequired": True} for run in runs
    ]


def test_a_lagging_head_catches_up_and_ci_then_reports(hub):
    CI(hub.repo, None, "FAILURE")
    pull = hub.open_pull()
    pull.lagging, old = True, pull.head_sha
    new = hub.repo.commit("feature", {"new.txt": "x"})
    assert read(hub, "headRefOid") == {"headRefOid": old}
    pull.catch_up()
    assert (read(hub, "headRefOid"), rollup(hub)["state"]) == ({"headRefOid": new}, "FAILURE")


def test_a_job_log_is_served_elsewhere_and_only_without_the_token(hub):
    job = hub.repo.checks.run(hub.open_pull().head_sha, "tests", "FAILURE", log="It broke.")
    path = f"{REPO}/actions/jobs/{job.id}/logs"
    assert hub.api.get(hub.api.get(path).headers["Location"]).status_code == 401
    assert hub.api.get(path, follow_redirects=True).text == "It broke."


def test_queries_spend_points_until_none_are_left(hub):
    hub.open_pull()
    hub.github.quota("dev", "graphql").limit = 3
    query = (PULL % f"a: {THREADS} b: {THREADS} c: {THREADS}")[
        :-1
    ] + "rateLimit { cost remaining } }"
    assert hub.graphql(query)["data"]["rateLimit"] == {"cost": 3, "remaining": 0}
    assert hub.graphql(query)["errors"][0]["type"] == "RATE_LIMITED"
    assert hub.api.get(REPO).headers["X-RateLimit-Remaining"] == "4999"
