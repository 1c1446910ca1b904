from django.apps import AppConfig


class Config(AppConfig):
    name = "config"

    def ready(self) -> None:
        import config.celery  # noqa: F401 - becomes the app on which jobs are queued
