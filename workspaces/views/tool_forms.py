"""The forms that connect a tool or an SSH machine. Their fields have the API's names."""

from typing import Any

from django import forms

from workspaces.views.forms import ActionForm
from workspaces.views.key_forms import CredentialForm, default_field, name_field, secret_field


class DeniedToolsField(forms.Field):
    def __init__(self, widget: forms.Widget) -> None:
        hint = "One on each line: slack, email, documents, the name of a tool, or NAME/TOOL."
        super().__init__(label="Denied tools", required=False, widget=widget, help_text=hint)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> list[str]:
        lines = (value or "").replace(",", "\n").splitlines()
        return [line.strip() for line in lines if line.strip()]


class DenyListForm(ActionForm):
    deniedTools = DeniedToolsField(forms.Textarea({"rows": 3}))  # noqa: N815


def _waiver() -> forms.BooleanField:
    return forms.BooleanField(label="Let it write without asking a person", required=False)


class SlackForm(CredentialForm):
    title = "Connect Slack"
    identity = {"kind": "tool", "provider": "slack"}

    secret = secret_field(
        "Bot token",
        "Of a Slack app with the chat:write scope. It starts with xoxb-.",
        required=True,
    )
    name = name_field()
    waivesApproval = _waiver()  # noqa: N815
    isDefault = default_field("Use it for blocks that choose “slack”")  # noqa: N815


class EmailForm(CredentialForm):
    title = "Connect email"
    identity = {"kind": "tool", "provider": "smtp"}

    baseUrl = forms.CharField(  # noqa: N815
        label="SMTP server", help_text="Such as smtp.gmail.com:587. Port 465 starts with TLS."
    )
    sender = forms.CharField(help_text="Such as Pullsmith <agent@example.com>.")
    username = forms.CharField(
        label="User name", required=False, help_text="Blank: the address of the sender."
    )
    secret = secret_field("Password", "For Gmail, an app password. A relay may need none.")
    name = name_field()
    waivesApproval = _waiver()  # noqa: N815
    isDefault = default_field("Use it for blocks that choose “email”")  # noqa: N815


class McpForm(CredentialForm):
    title = "Connect an MCP server"
    identity = {"kind": "tool", "provider": "mcp"}

    name = name_field()
    baseUrl = forms.CharField(  # noqa: N815
        label="Address", help_text="For streamable HTTP, such as https://tools.example/mcp."
    )
    secret = secret_field("Token", "If it needs one. It is sent as a bearer token.")
    waivesApproval = _waiver()  # noqa: N815


class MachineForm(CredentialForm):
    title = "Add an SSH machine"
    identity = {"kind": "ssh", "provider": "ssh"}

    name = name_field()
    baseUrl = forms.CharField(label="Address", help_text="user@host, or user@host:port.")  # noqa: N815
    secret = secret_field("Password")
    privateKey = secret_field("Or a private key", "In OpenSSH or PEM form.", lines=True)  # noqa: N815
    passphrase = secret_field("Passphrase", "If the key has one.")

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        key = given.pop("privateKey", "").strip()
        if key and "PRIVATE KEY" not in key:
            self.add_error("privateKey", "Paste the whole private key, not the .pub file.")
        elif key and given.get("secret"):
            self.add_error("privateKey", "Give a password or a private key, not both.")
        elif key:
            given["secret"] = key
        return given

    def changes(self) -> dict[str, Any]:
        """A passphrase goes with its key, so a new key that has none must not inherit it."""
        changes = super().changes()
        return {"passphrase": ""} | changes if "secret" in changes else changes
