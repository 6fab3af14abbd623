from datetime import UTC, date, datetime

import pytest

from runs.models import Block, MonthlySpend
from runs.models.records import ModelSpec, Origin, Price
from runs.views.dashboard.charts import Column, draw_chart
from tests.api.client import problems
from tests.support.team import make_owner

PRICED, UNPRICED = ModelSpec(id="priced", prices=[Price(input=1, output=2)]), ModelSpec(id="own")


@pytest.fixture
def february(owner, add_run):
    workspace = owner.workspace
    workspace.monthly_budget_usd = 10
    workspace.save()
    MonthlySpend.objects.create(workspace=workspace, month=date(2024, 2, 1), cost=4, hosted_cost=1)
    block = Block.objects.create(workspace=workspace, name="Mend")
    first, last = datetime(2024, 2, 1, tzinfo=UTC), datetime(2024, 2, 29, 23, 59, tzinfo=UTC)
    add_run(at=first, cost=1, model_spec=PRICED, input_tokens=30, output_tokens=4, block=block)
    add_run(at=last, status="failed", cost=3, model_spec=PRICED, origin=Origin(label="Trigger: a"))
    add_run(at=last, status="cancelled", model_spec=UNPRICED)
    add_run(at=datetime(2024, 3, 1, tzinfo=UTC), cost=50)
    add_run(at=first, cost=70, workspace=make_owner().workspace)


def test_the_api_sums_a_month_by_day_model_block_and_person(api, owner, february):
    usage = api.get("/usage?month=2024-02").json()

    def costs(name):
        return [(share["name"], share["cost"]) for share in usage[name]]

    assert (usage["budget"], usage["spent"], usage["spentOnHostedKeys"]) == (10, 4, 1)
    outcomes = {"runs": 3, "delivered": 1, "fellShort": 1}
    assert usage["total"] == outcomes | {"unpriced": 1, "tokens": 34, "cost": 4}
    assert [day["cost"] for day in usage["byDay"]] == [1, *[0] * 27, 3]
    assert costs("byModel") == [("priced", 4), ("own", 0)]
    assert costs("byBlock") == [(None, 3), ("Mend", 1)]
    assert costs("byPerson") == [("Trigger: a", 3), (owner.user.email, 1)]


def test_the_page_draws_the_month_against_the_budget(client, home, february):
    page = client.get(f"{home}/usage?month=2024-02")

    chart = page.context["running_total"]
    assert (chart.limit_y, chart.bars[0].height, chart.bars[-1].height) == (0, 10, 40)
    assert "<title>29 Feb: 0 delivered, 1 fell short, 1 other</title>" in page.text
    assert "leaves out 1 run on models with no known price" in page.text
    assert "?month=2024-01" in page.text
    assert "?month=2024-03" in page.text
    assert "No runs in January" in client.get(f"{home}/usage?month=2024-01").text


@pytest.mark.parametrize("month", ["soon", "2024-13", "0001-01", "9999-12", "2024-02-01"])
def test_a_bad_month_is_refused(client, home, api, month):
    assert list(problems(api.get(f"/usage?month={month}"))) == ["month"]
    assert client.get(f"{home}/usage?month={month}").status_code == 422


def test_bars_stack_from_the_bottom_under_a_round_axis():
    chart = draw_chart([Column("a", "", {"low": 10, "none": 0, "high": 25})], least=2)

    assert [value for _, value in chart.ticks] == [40, 20, 0]
    assert [(bar.kind, bar.y, bar.height) for bar in chart.bars] == [
        ("low", 75, 25),
        ("high", 12.5, 62.5),
    ]
