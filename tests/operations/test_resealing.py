from allauth.mfa.models import Authenticator
from allauth.mfa.recovery_codes.internal.auth import RecoveryCodes
from allauth.mfa.totp.internal.auth import TOTP

from runs.models import Block
from tests.operations.rows import add_run
from workspaces.credentials.resealing import reseal_all, sealed_columns
from workspaces.credentials.sealing import seal, unseal
from workspaces.models import Credential


def test_it_finds_every_sealed_column():
    assert {model.__name__ for model, _ in sealed_columns()} >= {
        *("Block", "Credential", "InstallationToken", "Notifier", "Run", "StepRun", "Trigger")
    }


def test_the_old_key_is_not_needed_afterwards_and_what_none_opens_is_named(owner, settings):
    settings.ENCRYPTION_KEYS = ["lost"]
    lost = Block.objects.create(workspace=owner.workspace, name="a", sealed=seal({"apiKey": "x"}))
    settings.ENCRYPTION_KEYS = ["old"]
    sealed = seal({"secret": "hunter2"})
    rows = [
        Credential.objects.create(workspace=owner.workspace, name="key", sealed=sealed),
        add_run(owner.workspace, sealed=sealed),
    ]
    TOTP.activate(owner.user, "JBSWY3DPEHPK3PXP")
    codes = RecoveryCodes.activate(owner.user).get_unused_codes()

    outcome = reseal_all(["new", "old"])

    settings.ENCRYPTION_KEYS = ["new"]
    for row in rows:
        row.refresh_from_db(fields=["sealed"])
        assert unseal(row.sealed) == {"secret": "hunter2"}
    factors = {one.type: one for one in Authenticator.objects.filter(user=owner.user)}
    assert unseal(factors["totp"].data["secret"]) == {"secret": "JBSWY3DPEHPK3PXP"}
    assert factors["recovery_codes"].wrap().get_unused_codes() == codes
    assert outcome.resealed == 4
    assert f"the block {lost.pk}" in outcome.unreadable
    assert Block.objects.get(pk=lost.pk).sealed == lost.sealed
