import pytest
from django.utils import timezone

from runs.models import Block, Run
from runs.trace import Entry, append
from tests.api.client import problems
from tests.workspaces.samples import TASK


def add_blocks(api, names):
    for name in names:
        Block.objects.create(workspace=api.workspace, name=name)


def names(page):
    return "".join(item["name"] for item in page["items"])


def pages(api, query):
    found = [api.get(query).json()]
    while cursor := found[-1]["next"]:
        found.append(api.get(f"{query}&cursor={cursor}").json())
    return found


@pytest.mark.parametrize(
    ("stored", "expected"), [("", [""]), ("abcd", ["dc", "ba"]), ("abcde", ["ed", "cb", "a"])]
)
def test_pages_run_from_newest_to_oldest(api, stored, expected):
    add_blocks(api, stored)

    assert list(map(names, pages(api, "/blocks?limit=2"))) == expected


def test_rows_of_the_same_instant_each_appear_once(api):
    add_blocks(api, "abcde")
    api.workspace.block_set.update(created_at=timezone.now())

    assert sorted("".join(map(names, pages(api, "/blocks?limit=2")))) == list("abcde")


def test_rows_that_come_and_go_do_not_shift_the_next_page(api):
    add_blocks(api, "abcd")
    cursor = api.get("/blocks?limit=2").json()["next"]
    add_blocks(api, "ef")
    api.workspace.block_set.filter(name="c").delete()

    assert names(api.get(f"/blocks?cursor={cursor}").json()) == "ba"


@pytest.mark.parametrize(
    "query", ["limit=0", "limit=201", "limit=x", "cursor=x", "cursor=1-2", f"cursor={'9' * 30}-0"]
)
def test_a_bad_parameter_is_named(api, query):
    assert set(problems(api.get(f"/blocks?{query}"))) == {query.partition("=")[0]}


def test_a_page_of_runs_takes_few_queries(api, keys, django_assert_max_num_queries):
    for _ in range(10):
        api.create("/runs", TASK)

    with django_assert_max_num_queries(3):
        assert len(api.get("/runs").json()["items"]) == 10


def test_events_are_paged_in_order_without_gaps(api, keys):
    run = Run.objects.get(pk=api.create("/runs", TASK)["id"])
    append(run, [Entry("note", {"text": "."})] * 1200)
    found = pages(api, f"/runs/{run.pk}/events?after=5")

    assert len(found) == 2
    assert [item["seq"] for page in found for item in page["items"]] == list(range(6, 1202))
    assert set(problems(api.get(f"/runs/{run.pk}/events?after=-1"))) == {"after"}
