import pytest

from tests.workspaces.samples import OTHER_SECRET, SECRET, add_key, everything_stored
from workspaces.credentials.actions import change_credential
from workspaces.credentials.sealing import Unreadable


def test_a_secret_is_encrypted_at_rest(owner):
    first, second = add_key(owner), add_key(owner)

    assert first.reveal() == {"secret": SECRET}
    assert first.sealed != second.sealed
    assert SECRET not in everything_stored()


def test_an_old_key_still_opens_and_the_newest_seals(owner, settings):
    settings.ENCRYPTION_KEYS = ["old"]
    credential = add_key(owner)

    settings.ENCRYPTION_KEYS = ["new", "old"]
    assert credential.reveal() == {"secret": SECRET}
    change_credential(owner, credential, {})

    settings.ENCRYPTION_KEYS = ["new"]
    assert credential.reveal() == {"secret": SECRET}


def test_a_lost_key_is_named_and_the_secret_can_be_entered_again(owner, settings):
    credential = add_key(owner)
    settings.ENCRYPTION_KEYS = ["another"]

    with pytest.raises(Unreadable, match="PULLSMITH_ENCRYPTION_KEYS"):
        credential.reveal()
    change_credential(owner, credential, {"secret": OTHER_SECRET})
    assert credential.reveal() == {"secret": OTHER_SECRET}
