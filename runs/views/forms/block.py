"""The block editor's form. A setting whose field was not touched stays exactly as it was."""

from collections.abc import Collection
from typing import Any

from django import forms
from django.http import QueryDict

from runs.models.settings import SECRET_NAMES
from runs.views.forms.fields import SCHEMAS
from runs.views.forms.settings import SettingsForm, Slot
from workspaces.models import Workspace

_ABOUT_TAGS = "Each run fills in tags such as <start.input> or <start.issue>, in other fields too."


class BlockForm(SettingsForm):
    name = forms.CharField(max_length=100)

    def __init__(
        self,
        workspace: Workspace,
        data: QueryDict | None,
        name: str,
        settings: dict[str, Any],
        secret_names: Collection[str] = (),
    ):
        super().__init__(workspace, data, settings)
        self.initial["name"] = name
        self._before, self._secret_names = settings, secret_names
        self.fields["task"].help_text = _ABOUT_TAGS
        for secret in SECRET_NAMES:
            self.fields[secret].help_text = "Kept with the block, and never shown again."
        for secret in secret_names:
            self._offer_removal(secret)

    def change(self) -> dict[str, Any]:
        return {"name": self.cleaned_data["name"], "settings": self._settings() | self._secrets()}

    def is_set(self, name: str) -> bool:
        default = SCHEMAS[name].get("default")
        return name in self._secret_names or self._before.get(name, default) != default

    def slots_of(self, name: str) -> list[Slot]:
        [slot] = super().slots_of(name)
        if name in self._secret_names:
            return [slot, Slot(self[f"remove-{name}"], slot.modes)]
        return [slot]

    def _offer_removal(self, secret: str) -> None:
        field = self.fields[secret]
        field.widget.attrs["placeholder"] = "Saved"
        field.help_text = "Leave it blank to keep the saved one."
        label = f"Remove the saved {str(field.label).removeprefix('Other ')}"
        self.fields[f"remove-{secret}"] = forms.BooleanField(label=label, required=False)

    def _settings(self) -> dict[str, Any]:
        used, touched = self.used_names(), self.changed_data
        # The API may have stored other modes' settings on purpose. They go when the mode changes.
        kept = {n: v for n, v in self._before.items() if n in used or "mode" not in touched}
        if "repo" in touched:
            kept.pop("owner", None)
        names = [name for name in ("mode", *touched) if name in used and name not in SECRET_NAMES]
        return kept | {name: self.cleaned_data[name] for name in names}

    def _secrets(self) -> dict[str, str | None]:
        """None removes a secret, and one that is left out is kept."""
        typed = {n: self.cleaned_data[n] for n in self.used_names() if n in SECRET_NAMES}
        removed = dict.fromkeys(filter(self._is_removed, self._secret_names))
        return removed | {name: secret for name, secret in typed.items() if secret}

    def _is_removed(self, secret: str) -> bool:
        return (
            self.cleaned_data[f"remove-{secret}"]
            or (secret == "searchApiKey" and "searchProvider" in self.changed_data)
            or (secret not in self.used_names() and "mode" in self.changed_data)
        )
