from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from workspaces.models import Workspace


@login_required
@require_safe
def home(request: HttpRequest) -> HttpResponse:
    workspace = Workspace.objects.filter(membership__user=request.user.pk).first()
    if workspace is None:
        return render(request, "workspaces/none.html")
    return redirect("overview", workspace.slug)
