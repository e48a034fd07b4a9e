from chatapp.catalog.admin import agents, services, site, teams

__all__ = ["agents", "services", "site", "teams"]
