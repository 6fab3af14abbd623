from functools import partial

from tests.support.team import make_owner
from tests.workspaces.samples import OTHER_SECRET, add_key
from tests.workspaces.together import at_once
from workspaces.credentials.actions import change_credential, delete_credential


def defaults(owner):
    return set(owner.workspace.credential_set.filter(is_default=True))


def test_the_first_key_of_each_provider_is_its_default(owner):
    first, _, other = add_key(owner), add_key(owner), add_key(owner, "openai")

    assert defaults(owner) == {first, other}


def test_search_has_no_default(owner):
    add_key(owner, "exa", "search", isDefault=True)

    assert defaults(owner) == set()


def test_another_key_can_take_over(owner):
    first, second = add_key(owner), add_key(owner, isDefault=True)
    assert defaults(owner) == {second}

    change_credential(owner, first, {"isDefault": True})
    assert defaults(owner) == {first}


def test_the_oldest_key_follows_a_deleted_default(owner):
    first, second, _ = add_key(owner), add_key(owner), add_key(owner)
    delete_credential(owner, first)

    assert defaults(owner) == {second}


def test_a_default_that_moves_to_another_provider_displaces_nobody(owner):
    first, second, other = add_key(owner), add_key(owner), add_key(owner, "openai")
    change_credential(owner, first, {"provider": "openai", "secret": OTHER_SECRET})

    assert defaults(owner) == {second, other}


def test_spelling_the_provider_differently_is_no_move(owner):
    first, _ = add_key(owner), add_key(owner)
    change_credential(owner, first, {"provider": " Anthropic "})

    assert defaults(owner) == {first}


def test_keys_stored_at_once_get_one_default(committed):
    owner = make_owner()
    at_once(*[partial(add_key, owner)] * 4)

    assert (owner.workspace.credential_set.count(), len(defaults(owner))) == (4, 1)


def test_keys_deleted_at_once_leave_a_default(committed):
    owner = make_owner()
    *doomed, last = [add_key(owner) for _ in range(4)]
    at_once(*(partial(delete_credential, owner, key) for key in doomed))

    assert defaults(owner) == {last}
