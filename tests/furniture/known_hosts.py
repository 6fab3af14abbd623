from tests.workspaces.samples import new_signing_key


def public_key():
    from cryptography.hazmat.primitives import serialization as forms

    key = forms.load_ssh_private_key(new_signing_key().encode(), None).public_key()
    return key.public_bytes(forms.Encoding.OpenSSH, forms.PublicFormat.OpenSSH).decode()


def furnish(rows):
    workspace = rows.workspace
    rows.knownhost = workspace.knownhost_set.create(
        host="dev.example", port=22, key=public_key(), offered_key=public_key()
    )
