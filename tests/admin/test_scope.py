import pytest
from django.contrib import admin
from django.contrib.contenttypes.models import ContentType

from runs.models import Block, Event, Run
from tests.admin.pages import SCOPED_MODELS, bulk, errors, exists, listed, page, save, signed_in
from tests.workspaces.samples import SECRET, add_key
from workspaces.models import ApiToken, Credential, Membership, User

each_model = pytest.mark.parametrize("model_class", SCOPED_MODELS, ids=lambda m: m.__name__)


def row_of(place, model_class):
    return getattr(place, model_class._meta.model_name)


def join(user, place, role):
    return Membership.objects.create(workspace=place.workspace, user=user, role=role)


def test_only_users_are_outside_the_workspace_scope():
    assert set(admin.site._registry) - set(SCOPED_MODELS) == {User}


@each_model
def test_a_list_shows_our_rows_and_nothing_of_theirs(visitor, ours, theirs, model_class):
    join(ours.user, theirs, "member")
    reply = visitor.get(page(model_class, "changelist"), {"_facets": "True"})

    assert row_of(ours, model_class) in listed(reply)
    assert row_of(theirs, model_class) not in listed(reply)
    assert theirs.workspace.name not in reply.text


@each_model
def test_their_row_is_not_found(visitor, ours, theirs, model_class):
    join(ours.user, theirs, "member")
    for view in ("change", "history", "delete"):
        address = page(row_of(theirs, model_class), view)
        assert (visitor.get(address).status_code, visitor.post(address).status_code) == (404, 404)
    assert visitor.get(page(row_of(ours, model_class), "change")).status_code == 200


@each_model
def test_a_superuser_sees_every_workspace(superuser, theirs, model_class):
    row, visitor = row_of(theirs, model_class), signed_in(superuser)

    reply = visitor.get(page(model_class, "changelist"), {"workspace": theirs.workspace.slug})
    assert row in listed(reply)
    assert visitor.get(page(row, "change")).status_code == 200


def test_search_stays_in_scope(visitor, ours, theirs):
    blocks = page(Block, "changelist")

    assert listed(visitor.get(blocks, {"q": ours.block.name})) == [ours.block]
    assert listed(visitor.get(blocks, {"q": theirs.block.name})) == []
    found_anywhere = visitor.get("/admin/search/", {"s": "block-", "extended": 1})
    assert theirs.block.name not in found_anywhere.text


def test_filters_offer_only_our_values(visitor, theirs):
    add_key(theirs.owner, "cerebras")

    assert "cerebras" not in visitor.get(page(Credential, "changelist")).text.lower()


def test_the_workspace_filter_narrows_to_one_of_several(visitor, ours, theirs):
    join(ours.user, theirs, "admin")
    blocks = page(Block, "changelist")

    our_blocks, their_blocks = (set(team.workspace.block_set.all()) for team in (ours, theirs))
    assert set(listed(visitor.get(blocks))) == our_blocks | their_blocks
    assert set(listed(visitor.get(blocks, {"workspace": theirs.workspace.slug}))) == their_blocks


def test_a_lookup_cannot_widen_the_scope(visitor, ours, theirs):
    events, blocks = page(Event, "changelist"), page(Block, "changelist")

    assert listed(visitor.get(events, {"run": ours.run.pk})) == [ours.event]
    assert listed(visitor.get(events, {"run": theirs.run.pk})) == []
    assert listed(visitor.get(blocks, {"workspace__id__exact": theirs.workspace.pk})) == []
    assert theirs.block not in listed(visitor.get(blocks, {"workspace": theirs.workspace.slug}))


@pytest.mark.parametrize(
    ("model_class", "lookup", "value"),
    [
        (Credential, "sealed__startswith", "g"),
        (Credential, "provider", "\0"),
        (ApiToken, "digest__gt", "8"),
        (Run, "request_digest__regex", "^a"),
        (Membership, "user__password__startswith", "p"),
        (Membership, "user__memberships__workspace__slug", "acme"),
    ],
)
def test_lookups_that_no_filter_offers_are_refused(visitor, model_class, lookup, value):
    assert visitor.get(page(model_class, "changelist"), {lookup: value}).status_code == 400


def test_nothing_can_be_added_to_their_workspace(visitor, ours, theirs):
    join(ours.user, theirs, "member")
    form = {"workspace": theirs.workspace.pk, "name": "Planted", "settings": "{}"}

    assert theirs.workspace.name not in visitor.get(page(Block, "add")).text
    assert set(errors(visitor.post(page(Block, "add"), form))) == {"workspace"}
    assert not Block.objects.filter(name="Planted").exists()


def test_a_row_cannot_be_moved_to_another_workspace(visitor, ours, theirs):
    join(ours.user, theirs, "admin")
    address = page(ours.block, "change")
    save(visitor, address, workspace=theirs.workspace.pk, name="Moved", settings="{}")

    assert Block.objects.get(name="Moved").workspace == ours.workspace


def test_autocomplete_offers_our_workspaces_and_no_users(visitor, ours, theirs):
    source = {"app_label": "workspaces", "model_name": "membership"}
    workspaces = visitor.get("/admin/autocomplete/", source | {"field_name": "workspace"})
    users = visitor.get("/admin/autocomplete/", source | {"field_name": "user"})

    assert [found["text"] for found in workspaces.json()["results"]] == [ours.workspace.name]
    assert users.status_code == 403


def test_bulk_actions_skip_their_rows(visitor, ours, theirs):
    bulk(visitor, "delete_selected", ours.block, theirs.block)
    bulk(visitor, "stop", ours.run, theirs.run)

    assert (exists(ours.block), exists(theirs.block)) == (False, True)
    assert [Run.objects.get(pk=one.run.pk).is_ending for one in (ours, theirs)] == [True, False]


def test_a_bulk_confirmation_does_not_name_their_rows(visitor, ours, theirs):
    chosen = {"action": "delete_selected", "_selected_action": [ours.block.pk, theirs.block.pk]}
    reply = visitor.post(page(Block, "changelist"), chosen)

    assert ours.block.name in reply.text
    assert theirs.block.name not in reply.text


def test_recent_actions_forget_a_workspace_that_was_left(visitor, ours, theirs):
    membership = join(ours.user, theirs, "admin")
    form = {"name": "Their key", "provider": "anthropic", "secret": SECRET}
    save(visitor, page(theirs.credential, "change"), **form)
    visitor.get("/admin/")  # shows the message that confirms the change
    assert "Their key" in visitor.get("/admin/").text

    membership.delete()

    assert "Their key" not in visitor.get("/admin/").text


def test_the_shortcut_to_an_object_does_not_reveal_its_workspace(visitor, theirs):
    kind = ContentType.objects.get_for_model(Run)

    assert visitor.get(f"/admin/r/{kind.pk}/{theirs.run.pk}/").status_code == 404
