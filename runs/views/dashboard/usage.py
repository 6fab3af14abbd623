"""The usage page."""

from datetime import timedelta
from itertools import accumulate

from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from runs.models.usage import this_month
from runs.reports.usage import Day, Usage, measure_usage, read_month
from runs.views.dashboard.charts import Chart, Column, draw_chart
from workspaces.models import Role
from workspaces.views.guard import Visit, workspace_page

_LEAST_DOLLARS = 0.02


@workspace_page(Role.VIEWER)
def show_usage(request: Visit) -> HttpResponse:
    month = read_month(request.GET.get("month", ""))
    usage = measure_usage(request.actor.workspace, month)
    context = {
        "usage": usage,
        "month": month,
        "earlier": month - timedelta(days=1),
        "later": month + timedelta(days=31) if month < this_month() else None,
        "running_total": _draw_running_total(usage),
        "costs": draw_chart([_cost(day, day.cost) for day in usage.by_day], least=_LEAST_DOLLARS),
        "outcomes": draw_chart(list(map(_outcomes, usage.by_day)), least=2),
    }
    return render(request, "dashboard/usage.html", context)


def _draw_running_total(usage: Usage) -> Chart:
    today, totals = timezone.now().date(), accumulate(day.cost for day in usage.by_day)
    columns = [
        _cost(day, total if day.day <= today else 0)
        for day, total in zip(usage.by_day, totals, strict=True)
    ]
    return draw_chart(columns, least=_LEAST_DOLLARS, limit=usage.budget)


def _cost(day: Day, cost: float) -> Column:
    return _column(day, f"${cost:,.2f}", {"cost": cost})


def _outcomes(day: Day) -> Column:
    summary = f"{day.delivered} delivered, {day.fell_short} fell short, {day.others} other"
    parts = {"delivered": day.delivered, "other": day.others, "fell-short": day.fell_short}
    return _column(day, summary, dict(parts))


def _column(day: Day, summary: str, parts: dict[str, float]) -> Column:
    label = f"{day.day.day} {day.day:%b}"
    return Column(label, f"{label}: {summary}", parts)
