"""The admin's site. Django loads this before the models, so it imports none."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings
from django.contrib.admin import apps
from django.core.exceptions import PermissionDenied
from django.db.models import Q, TextField
from django.db.models.functions import Cast
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.urls import URLPattern, URLResolver
from unfold.sites import UnfoldAdminSite

View = Callable[..., HttpResponseBase]


class AdminConfig(apps.SimpleAdminConfig):
    """The URLs discover the admin's modules, so that processes which serve none stay small."""

    default_site = "workspaces.admin_site.Site"


class Site(UnfoldAdminSite):  # type: ignore[misc]
    index_title = "Administration"
    final_catch_all_view = False

    def admin_view(self, view: View, cacheable: bool = False) -> View:
        """Strangers go to the site's own sign-in page, which limits attempts."""
        from django.contrib.auth.views import redirect_to_login

        protected: View = super().admin_view(view, cacheable)

        @wraps(protected)
        def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            if not request.user.is_authenticated:
                return redirect_to_login(request.get_full_path())
            if not self.has_permission(request):
                raise PermissionDenied("The admin is for a workspace's admins and owners.")
            return protected(request, *args, **kwargs)

        return guarded

    def login(self, request: HttpRequest) -> HttpResponseBase:
        return self.admin_view(lambda request: redirect("admin:index"))(request)

    def logout(self, request: HttpRequest) -> HttpResponseBase:
        from django.contrib.auth.views import LogoutView

        return LogoutView.as_view(next_page=settings.LOGIN_URL)(request)

    def get_urls(self) -> list[URLPattern | URLResolver]:
        # This one redirects to the page of any object, and so would name its workspace.
        return [url for url in super().get_urls() if getattr(url, "name", "") != "view_on_site"]

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        return {**super().each_context(request), "is_demo": settings.DEMO}

    def get_log_entries(self, request: HttpRequest) -> Any:
        """Recent actions, without those on objects that the user may no longer see."""
        visible = Q(pk=None)
        for model, model_admin in self._registry.items():
            if model_admin.create or model_admin.change:
                ids = model_admin.get_queryset(request).values_list(Cast("pk", TextField()))
                visible |= Q(content_type__model=model._meta.model_name, object_id__in=ids)
        return super().get_log_entries(request).filter(visible)

    def get_sidebar_list(self, request: HttpRequest) -> list[dict[str, Any]]:
        """Made from what is registered, so that a new model needs no entry in the settings."""
        return [
            {"title": app["name"], "items": [self._link(request, one) for one in app["models"]]}
            for app in self.get_app_list(request)
        ]

    def _link(self, request: HttpRequest, listed: dict[str, Any]) -> dict[str, Any]:
        return {
            "title": listed["name"],
            "link": listed["admin_url"],
            "icon": self.get_model_admin(listed["model"]).icon,
            "active": request.path.startswith(listed["admin_url"]),
            "has_permission": True,
        }
