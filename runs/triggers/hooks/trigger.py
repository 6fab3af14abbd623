"""A webhook trigger's address. It stores and acknowledges a request, and a worker starts it."""

from uuid import UUID

from django.http import HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from runs.triggers.hooks.signatures import answering_refusals, payload_of, require_signature
from runs.triggers.models import Kind, Trigger
from runs.triggers.webhook import accept_webhook
from workspaces.credentials.sealing import unseal
from workspaces.errors import NotFound


@csrf_exempt
@require_POST
@answering_refusals
def receive(request: HttpRequest, id: UUID) -> JsonResponse:
    trigger = Trigger.objects.filter(pk=id, kind=Kind.WEBHOOK).first()
    if trigger is None:
        raise NotFound("There is no such trigger.")
    require_signature(request, unseal(trigger.sealed).values())
    key = request.headers.get("Idempotency-Key") or request.headers.get("X-GitHub-Delivery", "")
    firing = accept_webhook(trigger, payload_of(request), key)
    answer = {"id": firing.pk, "state": firing.state, "reason": firing.reason}
    return JsonResponse(answer | {"runId": firing.run_id}, status=202)
