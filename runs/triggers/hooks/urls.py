from django.urls import path

from runs.triggers.hooks import github, trigger

urlpatterns = [
    path("github/<slug:slug>", github.receive, name="github_hook"),
    path("triggers/<uuid:id>", trigger.receive, name="trigger_hook"),
]
