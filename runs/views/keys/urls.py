from django.urls import include, path

from runs.views.keys import editing, github_app, showing

_pages = [
    path("keys", showing.list_keys, name="keys"),
    path("keys/new", editing.add_key, name="add_key"),
    path("keys/new/<slug:sort>", editing.add_key, name="add_key"),
    path("keys/github-app", github_app.create_app, name="create_github_app"),
    path("keys/github-app/created", github_app.receive_app, name="receive_github_app"),
    path("keys/<uuid:id>", showing.show_key, name="key"),
    path("keys/<uuid:id>/test", showing.try_key, name="test_key"),
    path("keys/<uuid:id>/edit", editing.edit_key, name="edit_key"),
    path("keys/<uuid:id>/rotate", editing.rotate_key, name="rotate_key"),
    path("keys/<uuid:id>/delete", editing.revoke_key, name="delete_key"),
]

urlpatterns = [path("w/<slug:slug>/", include(_pages))]
