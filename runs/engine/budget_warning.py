"""Tells a workspace's admins, once for each month and budget, that most of it is spent."""

from decimal import Decimal

from django.conf import settings

from runs.models import MonthlySpend
from runs.notifications.outbox import post_mail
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
    _mail_admins(workspace, spend)


def _mail_admins(workspace: Workspace, spend: MonthlySpend) -> None:
    admins = workspace.membership_set.filter(
        role__in=[Role.ADMIN, Role.OWNER], user__is_active=True
    )
    post_mail(
        admins,
        f"{workspace} has used {WARNING_SHARE:.0%} of its monthly budget",
        f"Model calls have cost ${spend.cost:.2f} of ${spend.warned_at_budget:.2f} in {spend}. "
        f"Runs stop when the budget is spent.\n\n{settings.PUBLIC_URL}/w/{workspace.slug}\n",
    )
