"""Tells a workspace's admins, once for each month and budget, that most of it is spent."""

from decimal import Decimal

from django.conf import settings
from django.core.mail import send_mail

from runs.models import MonthlySpend
from runs.queue import enqueue
from workspaces.models import AuditEntry, Role, Workspace

WARNING_SHARE = Decimal("0.8")


def warn_if_nearly_spent(workspace: Workspace, spend_id: int) -> None:
    """The caller holds the lock on the month's spend."""
    if (budget := workspace.monthly_budget_usd) is None:
        return
    spend = MonthlySpend.objects.get(pk=spend_id)
    if spend.cost < budget * WARNING_SHARE or spend.warned_at_budget == budget:
        return
    spend.warned_at_budget = budget
    spend.save(update_fields=["warned_at_budget"])
    AuditEntry.objects.create(
        workspace=workspace,
        actor="Pullsmith",
        action="budget.warned",
        target=str(spend),
        detail={"spentUsd": float(spend.cost), "monthlyBudgetUsd": float(budget)},
    )
    enqueue("runs.engine.budget_warning.mail_admins", str(spend.pk))


def mail_admins(spend_id: str) -> None:
    spend = MonthlySpend.objects.select_related("workspace").get(pk=spend_id)
    workspace = spend.workspace
    admins = workspace.membership_set.filter(
        role__in=[Role.ADMIN, Role.OWNER], user__is_active=True
    )
    send_mail(
        f"{workspace} has used {WARNING_SHARE:.0%} of its monthly budget",
        f"Model calls have cost ${spend.cost:.2f} of ${spend.warned_at_budget:.2f} in {spend}. "
        f"Runs stop when the budget is spent.\n\n{settings.PUBLIC_URL}/w/{workspace.slug}\n",
        from_email=None,
        recipient_list=list(admins.values_list("user__email", flat=True)),
    )
