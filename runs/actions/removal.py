from django.db.models import Model, ProtectedError, RestrictedError

from workspaces.errors import Conflict
from workspaces.models import Owned


def delete_unless_used(row: Owned) -> None:
    """Refuse while a workflow or trigger depends on the row, and name them all."""
    # With the lock, whoever is just starting to use the row is either seen or finds it gone.
    type(row)._default_manager.select_for_update().filter(pk=row.pk).first()
    try:
        row.delete()
    except (ProtectedError, RestrictedError) as error:
        users = ", ".join(sorted(set(map(_describe, error.args[1]))))
        raise Conflict(f"{row} is used by {users}. Change or delete those first.") from None


def _describe(user: Model) -> str:
    """A row that people know only as a part of another names that one in its `part_of`."""
    whole = getattr(user, "part_of", user)
    return f"the {whole._meta.verbose_name} “{whole}”"
