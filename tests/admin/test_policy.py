from decimal import Decimal

import pytest

from tests.admin.pages import errors, exists, page, save, signed_in
from tests.workspaces.samples import audited
from workspaces.models import CustomModel, Workspace


def test_the_name_and_budget_change_but_not_the_slug(visitor, ours):
    save(visitor, page(ours.workspace, "change"), name="Acme", monthly_budget_usd="25.5", slug="x")

    changed = Workspace.objects.get(slug=ours.workspace.slug)
    assert (changed.name, changed.monthly_budget_usd) == ("Acme", Decimal("25.5"))
    assert audited(changed) == ("policy.changed", ours.user.email, "Acme")


@pytest.mark.parametrize("budget", ["-1", "NaN", "1e30", "lots"])
def test_a_bad_budget_shows_on_its_field(visitor, ours, budget):
    form = {"name": "Acme", "monthly_budget_usd": budget}

    assert set(errors(visitor.post(page(ours.workspace, "change"), form))) == {"monthly_budget_usd"}


def test_only_a_superuser_adds_a_workspace(visitor, superuser):
    address = page(Workspace, "add")
    assert visitor.post(address, {"name": "Second Team"}).status_code == 403

    save(signed_in(superuser), address, name="Second Team")

    assert superuser.memberships.get(workspace__slug="second-team").role == "owner"
    assert set(errors(signed_in(superuser).post(address, {"name": "Second Team"}))) == {"name"}


def test_a_custom_model_is_added_changed_and_deleted(visitor, ours):
    form = {"provider": "openai-compatible", "name": "qwen", "context_window": 32768}
    save(visitor, page(CustomModel, "add"), workspace=ours.workspace.pk, **form)
    model = ours.workspace.custommodel_set.get(name="qwen", input_price=None)

    save(visitor, page(model, "change"), **form, input_price="0.5", output_price="2")
    model.refresh_from_db()
    assert (model.context_window, model.input_price, model.output_price) == (32768, 0.5, 2)

    save(visitor, page(model, "delete"), post="yes")
    assert not exists(model)
    assert audited(ours.workspace) == ("model.deleted", ours.user.email, "qwen")


@pytest.mark.parametrize(
    ("mistake", "field"),
    [
        ({"input_price": "1"}, "output_price"),
        ({"input_price": "-1", "output_price": "1"}, "input_price"),
        ({"input_price": "inf", "output_price": "1"}, "input_price"),
        ({"context_window": 2**40}, "context_window"),
    ],
)
def test_a_bad_custom_model_shows_on_its_field(visitor, ours, mistake, field):
    form = {"workspace": ours.workspace.pk, "provider": "openai", "name": "new"} | mistake

    assert set(errors(visitor.post(page(CustomModel, "add"), form))) == {field}
