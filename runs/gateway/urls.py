from django.urls import path

from runs.gateway import model_proxy, views

urlpatterns = [
    path("job", views.job),
    path("source", views.source),
    path("ssh", views.ssh),
    path("patch", views.patch),
    path("cache", views.save_cache),
    path("cache/archive", views.load_cache),
    path("guidelines", views.read_guidelines),
    path("control", views.control),
    path("closing", views.closing),
    path("events", views.events),
    path("work", views.work),
    path("screenshot", views.screenshot),
    path("tools", views.tools),
    path("report", views.report),
    path("model", model_proxy.model),
]
