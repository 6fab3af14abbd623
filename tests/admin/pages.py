from django.contrib import admin
from django.test import Client
from django.urls import reverse

from workspaces.admin.base import WorkspaceAdmin

SCOPED_MODELS = [
    model for model, its in admin.site._registry.items() if isinstance(its, WorkspaceAdmin)
]


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


def page(subject, view):
    """The address of a model's `changelist` or `add`, or a row's `change`, `delete`, `history`."""
    args = [] if isinstance(subject, type) else [subject.pk]
    return reverse(f"admin:{subject._meta.app_label}_{subject._meta.model_name}_{view}", args=args)


def errors(reply):
    assert reply.status_code == 200
    return {name: " ".join(told) for name, told in reply.context["adminform"].form.errors.items()}


def save(visitor, address, **fields):
    reply = visitor.post(address, fields)
    assert reply.status_code == 302, errors(reply)


def bulk(visitor, action, *rows):
    chosen = {"action": action, "_selected_action": [row.pk for row in rows], "post": "yes"}
    return visitor.post(page(type(rows[0]), "changelist"), chosen, follow=True)


def listed(reply):
    assert reply.status_code == 200
    return list(reply.context["cl"].result_list)


def exists(row):
    return type(row).objects.filter(pk=row.pk).exists()
