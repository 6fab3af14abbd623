from django.urls import path

from runs.notifications.views import pages

_HOME = "w/<slug:slug>"
_NOTIFIER = f"{_HOME}/notifiers/<uuid:id>"

urlpatterns = [
    path(f"{_HOME}/notifiers", pages.list_notifiers, name="notifiers"),
    path(f"{_HOME}/notifiers/new", pages.add_notifier, name="add_notifier"),
    path(_NOTIFIER, pages.show_notifier, name="notifier"),
    path(f"{_NOTIFIER}/edit", pages.edit_notifier, name="edit_notifier"),
    path(f"{_NOTIFIER}/delete", pages.delete_notifier, name="delete_notifier"),
    path(f"{_NOTIFIER}/test", pages.send_test, name="test_notifier"),
    path(f"{_HOME}/notifications/<uuid:id>/resend", pages.send_again, name="resend"),
]
