from django.db import Error
from django.http import HttpRequest, JsonResponse

from runs.models import Heartbeat


def healthz(request: HttpRequest) -> JsonResponse:
    try:
        problem = None if Heartbeat.alive(Heartbeat.Role.WORKER).exists() else "no worker"
    except Error:
        problem = "no database"
    return JsonResponse({"status": problem or "ok"}, status=503 if problem else 200)
