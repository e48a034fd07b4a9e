import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import chatapp.usage.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Hold",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("call", models.UUIDField()),
                ("run", models.UUIDField(help_text="All calls for one message hold the same one message.")),
                ("quota_id", models.BigIntegerField()),
                ("user_id", models.BigIntegerField()),
                ("is_message", models.BooleanField()),
                (
                    "is_spent",
                    models.BooleanField(default=False, help_text="Its call has used all of this, and waits for more."),
                ),
                ("tokens", models.BigIntegerField()),
                ("cost", models.BigIntegerField()),
                ("expires_at", models.DateTimeField(default=chatapp.usage.models.lease_end)),
            ],
            options={
                "default_permissions": (),
                "constraints": [models.UniqueConstraint(fields=("call", "quota_id"), name="one_hold_per_quota")],
            },
        ),
        migrations.CreateModel(
            name="Ticket",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("call", models.UUIDField(unique=True)),
                ("backend", models.CharField(max_length=50)),
                ("user_id", models.BigIntegerField()),
                (
                    "round",
                    models.BigIntegerField(
                        help_text="Each person has one call in a round, and rounds are served in order."
                    ),
                ),
                ("is_running", models.BooleanField()),
                ("expires_at", models.DateTimeField(default=chatapp.usage.models.lease_end)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Call",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("source", models.CharField(help_text="chat, api or indexing.", max_length=10)),
                ("asked", models.CharField(help_text="The agent or team that the message was for.", max_length=50)),
                (
                    "agent",
                    models.CharField(
                        help_text="Whose call it was: that one, a member, or one that is a tool.", max_length=50
                    ),
                ),
                ("backend", models.CharField(help_text="Blank for the built-in embedding model.", max_length=50)),
                ("model", models.CharField(max_length=200)),
                ("purpose", models.CharField(max_length=20)),
                (
                    "outcome",
                    models.CharField(
                        help_text="complete, stopped, interrupted, or the cause of a failure.", max_length=20
                    ),
                ),
                (
                    "is_message",
                    models.BooleanField(default=False, help_text="With this call, its message was counted."),
                ),
                (
                    "is_turn",
                    models.BooleanField(
                        default=False, help_text="With this call, its message was counted for its agent."
                    ),
                ),
                ("input_tokens", models.PositiveIntegerField(default=0)),
                ("output_tokens", models.PositiveIntegerField(default=0)),
                ("cached_tokens", models.PositiveIntegerField(default=0)),
                ("reasoning_tokens", models.PositiveIntegerField(default=0)),
                ("cache_write_tokens", models.PositiveIntegerField(default=0)),
                ("is_estimate", models.BooleanField(default=False)),
                (
                    "cost",
                    models.BigIntegerField(
                        help_text="In billionths of a dollar. Null if the model had no price.", null=True
                    ),
                ),
                ("first_token_ms", models.PositiveIntegerField(null=True)),
                ("duration_ms", models.PositiveIntegerField(default=0)),
                (
                    "user",
                    models.ForeignKey(
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "model call",
                "verbose_name_plural": "model calls",
                "default_permissions": ("view",),
            },
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "scope",
                    models.CharField(choices=[("site", "Site"), ("group", "Group"), ("user", "User")], max_length=5),
                ),
                ("holder", models.BigIntegerField(help_text="The id of the group or the user, or 0.")),
                ("day", models.DateField()),
                ("asked", models.CharField(max_length=50)),
                ("agent", models.CharField(max_length=50)),
                ("backend", models.CharField(max_length=50)),
                ("messages", models.BigIntegerField()),
                ("turns", models.BigIntegerField()),
                ("calls", models.BigIntegerField()),
                ("errors", models.BigIntegerField()),
                ("estimates", models.BigIntegerField()),
                ("unpriced", models.BigIntegerField()),
                ("input_tokens", models.BigIntegerField()),
                ("output_tokens", models.BigIntegerField()),
                ("cost", models.BigIntegerField()),
                ("timed", models.BigIntegerField(help_text="How many calls `first_token_ms` is the sum of.")),
                ("first_token_ms", models.BigIntegerField()),
            ],
            options={
                "verbose_name_plural": "tallies",
                "default_permissions": (),
                "indexes": [
                    models.Index(
                        fields=["scope", "holder", "day", "agent", "backend", "cost", "input_tokens", "output_tokens"],
                        name="tally_sizes",
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("scope", "holder", "day", "asked", "agent", "backend"), name="one_tally"
                    )
                ],
            },
        ),
    ]
