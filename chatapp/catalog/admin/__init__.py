from chatapp.catalog.admin import agents, services, site

__all__ = ["agents", "services", "site"]
