import pytest

from tests.test_standins.hub import open_hub

CHANGE = "mutation($id: ID!) { %s(input: {pullRequestId: $id}) { pullRequest { isDraft } } }"
LIST = """query($first: Int, $after: String) {
  repository(owner: "acme", name: "shop") {
    pullRequests(first: $first, after: $after) {
      nodes { number }
      pageInfo { hasNextPage endCursor }
    }
  }
}"""


@pytest.fixture
def hub(tmp_path):
    with open_hub(tmp_path) as hub:
        yield hub


def test_a_writer_moves_a_pull_request_in_and_out_of_draft(hub):
    pull = hub.open_pull()
    result = hub.graphql(CHANGE % "convertPullRequestToDraft", id=pull.node_id)
    assert result == {"data": {"convertPullRequestToDraft": {"pullRequest": {"isDraft": True}}}}
    hub.graphql(CHANGE % "markPullRequestReadyForReview", id=pull.node_id)
    assert not pull.draft


@pytest.mark.parametrize(("access", "kind"), [("read", "FORBIDDEN"), (None, "NOT_FOUND")])
def test_others_get_a_typed_error(hub, access, kind):
    pull = hub.open_pull(draft=True)
    hub.sign_in("guest", access)
    result = hub.graphql(CHANGE % "markPullRequestReadyForReview", id=pull.node_id)
    assert (result["errors"][0]["type"], pull.draft) == (kind, True)


def test_misspelt_and_unimplemented_fields_are_errors(hub):
    assert "Cannot query field" in hub.graphql("{ viewer { logon } }")["errors"][0]["message"]
    assert "lacks User.bio" in hub.graphql("{ viewer { bio } }")["errors"][0]["message"]


def test_a_connection_needs_a_page_size_of_at_most_100(hub):
    assert hub.graphql(LIST)["errors"][0]["type"] == "MISSING_PAGINATION_BOUNDARIES"
    assert hub.graphql(LIST, first=101)["errors"][0]["type"] == "EXCESSIVE_PAGINATION"


def test_a_connection_pages_by_cursor(hub):
    hub.open_pull("a")
    hub.open_pull("b")
    first = hub.graphql(LIST, first=1)["data"]["repository"]["pullRequests"]
    after = first["pageInfo"]["endCursor"]
    second = hub.graphql(LIST, first=1, after=after)["data"]["repository"]["pullRequests"]
    assert first["nodes"] + second["nodes"] == [{"number": 1}, {"number": 2}]
    assert [page["pageInfo"]["hasNextPage"] for page in (first, second)] == [True, False]
