import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Event",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(db_index=True, default=django.utils.timezone.now, verbose_name="time")),
                ("actor", models.CharField(max_length=200, verbose_name="by")),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("added", "Added"),
                            ("changed", "Changed"),
                            ("removed", "Removed"),
                            ("allowed", "Allowed"),
                            ("denied", "Denied"),
                        ],
                        max_length=10,
                        verbose_name="action",
                    ),
                ),
                ("subject", models.CharField(db_index=True, max_length=250, verbose_name="subject")),
                ("changes", models.JSONField(default=list, help_text="Each is a key, its old value and its new one.")),
            ],
            options={
                "verbose_name": "audit event",
                "verbose_name_plural": "audit trail",
                "default_permissions": ("view",),
            },
        ),
    ]
