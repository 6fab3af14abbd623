"""The runner's smaller requests. Like all of its requests, each may be repeated without harm."""

from io import BytesIO

from django.core.files import File
from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.utils import timezone

from runs.agent import skills
from runs.agent.guidelines.uploaded import guidelines_in
from runs.db.threads import in_database
from runs.environments import authority
from runs.failures import Failure
from runs.gateway import intake, screenshots
from runs.gateway.authentication import json_in, runner_view
from runs.models import Attempt, SetupCache, Work
from runs.modes.keys import redactor_for, ssh_login, with_secrets
from runs.modes.work import Damaged, open_patch
from runs.storage.transfers import download, in_transfer, send_file
from workspaces.errors import NotFound

_UNCUT = 10_000_000


@runner_view("GET")
def job(request: HttpRequest, attempt: Attempt) -> HttpResponseBase:
    Attempt.objects.filter(pk=attempt.pk, launched_at=None).update(launched_at=timezone.now())
    stored = redactor_for(attempt.run).clean(attempt.job, _UNCUT)
    stored["network"]["authority"] = authority.certificate()
    # A job is stored, so the variables that are secret join it only now.
    return JsonResponse(stored if "reading" in stored else with_secrets(stored, attempt.run))


@runner_view("GET", reads=["source"])
async def source(request: HttpRequest, attempt: Attempt) -> HttpResponseBase:
    return await in_transfer(download, attempt.source, "application/x-tar")


@runner_view("POST")
def read_guidelines(request: HttpRequest, attempt: Attempt) -> HttpResponseBase:
    return JsonResponse(guidelines_in(json_in(request)))


@runner_view("GET")
def skill_files(request: HttpRequest, attempt: Attempt) -> HttpResponseBase:
    return send_file(File(skills.pack(attempt.run.skills.items)), "application/x-tar")


@runner_view("GET")
def ssh(request: HttpRequest, attempt: Attempt) -> HttpResponseBase:
    if "remote" not in attempt.job:
        raise NotFound("This run uses no SSH.")
    try:
        login = ssh_login(attempt.run)
    except Failure as failure:
        raise NotFound(failure.message) from None
    return JsonResponse({"target": attempt.job["remote"]["target"], "login": login})


@runner_view("GET")
async def patch(request: HttpRequest, attempt: Attempt) -> HttpResponseBase:
    work = await in_database(Work.objects.filter(run=attempt.run).only("patch", "digest").first)
    try:
        file = await in_transfer(open_patch, work) if work else BytesIO()
    except Damaged as failure:
        raise NotFound(failure.message) from None
    return send_file(File(file), "text/x-diff")


@runner_view("GET")
async def load_cache(request: HttpRequest, attempt: Attempt) -> HttpResponseBase:
    key = attempt.job.get("setup", {}).get("key")
    caches = SetupCache.objects.filter(workspace=attempt.run.workspace_id, key=key)
    try:
        cache = await in_database(caches.get)
        return await in_transfer(download, cache.archive, "application/x-tar")
    except (SetupCache.DoesNotExist, FileNotFoundError):
        await in_database(caches.delete)
        raise NotFound("There is no such cache.") from None


@runner_view("POST", after_end=True, reads=["earlier_events"])
def events(request: HttpRequest, attempt: Attempt) -> HttpResponseBase:
    intake.take_events(attempt, json_in(request))
    return JsonResponse({})


@runner_view("PUT")
async def screenshot(request: HttpRequest, attempt: Attempt) -> HttpResponseBase:
    return JsonResponse({"text": await screenshots.take_screenshot(attempt, json_in(request))})
