import django.db.models.deletion
from django.db import migrations, models

import chatapp.runs.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("conversations", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Run",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "since",
                    models.DateTimeField(
                        help_text="The time of its first reply. A Stop that names an older one is out of date."
                    ),
                ),
                ("user_id", models.BigIntegerField()),
                ("pid", models.PositiveIntegerField()),
                ("expires_at", models.DateTimeField(default=chatapp.runs.models.lease_end)),
                ("stop_requested", models.BooleanField(default=False)),
                (
                    "conversation",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="run", to="conversations.conversation"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("seq", models.PositiveIntegerField()),
                ("reply_id", models.UUIDField()),
                ("updates", models.TextField()),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="entries",
                        to="runs.run",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "entries",
                "constraints": [models.UniqueConstraint(fields=("run", "seq"), name="one_entry_per_event")],
            },
        ),
    ]
