from django.apps import AppConfig

from runs.engine import registry


class NotificationsConfig(AppConfig):
    name = "runs.notifications"

    def ready(self) -> None:
        registry.DUTIES.append("runs.notifications.tasks.tick")
        registry.CHORES["notifier logs"] = "runs.notifications.tasks.remove_old"
