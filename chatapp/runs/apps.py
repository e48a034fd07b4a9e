from importlib import import_module

from django.apps import AppConfig


class RunsConfig(AppConfig):
    name = "chatapp.runs"

    def ready(self) -> None:
        import_module("chatapp.runs.signals")
