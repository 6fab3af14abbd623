from django.db.models import Model, ProtectedError, RestrictedError

from runs.models.workflow import WorkflowStep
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
    whole = user.workflow if isinstance(user, WorkflowStep) else user
    return f"the {whole._meta.verbose_name} “{whole}”"
