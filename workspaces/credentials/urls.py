from django.urls import path

from workspaces.credentials import views

urlpatterns = [
    path("keys", views.list_keys, name="keys"),
    path("keys/new", views.add_key, name="add_key"),
    path("keys/new/<slug:sort>", views.add_key, name="add_key"),
    path("keys/<uuid:id>", views.show_key, name="key"),
    path("keys/<uuid:id>/test", views.try_key, name="test_key"),
    path("keys/<uuid:id>/edit", views.edit_key, name="edit_key"),
    path("keys/<uuid:id>/rotate", views.rotate_key, name="rotate_key"),
    path("keys/<uuid:id>/delete", views.revoke_key, name="delete_key"),
]
