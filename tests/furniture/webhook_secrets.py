from tests.workspaces.samples import add_key


def furnish(rows):
    """The one kind of credential that can be tested with no service to call."""
    rows.webhook_secret = add_key(rows.owner, "github", "webhook")
