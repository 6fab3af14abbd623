from django.urls import path

from runs.views.dashboard import listing, overview, usage

urlpatterns = [
    path("w/<slug:slug>", overview.show_overview, name="overview"),
    path("w/<slug:slug>/runs", listing.list_runs, name="runs"),
    path("w/<slug:slug>/usage", usage.show_usage, name="usage"),
]
