from django.apps import AppConfig
from django.conf import settings
from django.db.models.signals import pre_save


class Tasks(AppConfig):
    name = "tasks"

    def ready(self) -> None:
        from tasks import lifecycle, revoking
        from tasks.batches.approval import deciding

        pre_save.connect(revoking.revoke_if_active_changes, settings.AUTH_USER_MODEL)
        lifecycle.answering.connect(deciding.note_answer)
