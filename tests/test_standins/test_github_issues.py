import pytest

from tests.test_standins.hub import REPO, open_hub


@pytest.fixture
def hub(tmp_path):
    with open_hub(tmp_path) as hub:
        yield hub


def test_a_listing_is_not_sent_again_until_it_changes(hub):
    issue, path = hub.repo.open_issue(), f"{REPO}/issues/comments"
    known = {"If-None-Match": hub.api.get(path).headers["ETag"]}
    assert hub.api.get(path, headers=known).status_code == 304

    issue.add_comment("alice", "Hello")

    assert hub.api.get(path, headers=known).status_code == 200
    assert hub.github.quota("dev", "core").used == 2
