from django.contrib import admin
from django_tasks_db.admin import DBTaskResult  # type: ignore[attr-defined]

admin.site.unregister(DBTaskResult)  # A finished task is deleted within the hour, and an import has its own report.
