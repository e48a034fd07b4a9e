from chatapp.catalog.admin import agents, services

__all__ = ["agents", "services"]
