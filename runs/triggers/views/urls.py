from django.urls import include, path

from runs.triggers.views import pages

_PAGES = [
    path("triggers", pages.list_triggers, name="triggers"),
    path("triggers/new", pages.add_trigger, name="add_trigger"),
    path("triggers/<uuid:id>", pages.show_trigger, name="trigger"),
    path("triggers/<uuid:id>/edit", pages.edit_trigger, name="edit_trigger"),
    path("triggers/<uuid:id>/switch", pages.switch_trigger, name="switch_trigger"),
    path("triggers/<uuid:id>/fire", pages.fire_trigger, name="fire_trigger"),
    path("triggers/<uuid:id>/delete", pages.delete_trigger, name="delete_trigger"),
    path("trigger-log/<uuid:id>/retry", pages.retry_firing, name="retry_firing"),
]

urlpatterns = [path("w/<slug:slug>/", include(_PAGES))]
