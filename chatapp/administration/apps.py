from django.contrib.admin import apps


class AdminConfig(apps.AdminConfig):
    default_site = "chatapp.administration.site.AdminSite"
