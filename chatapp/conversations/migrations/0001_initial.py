import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import chatapp.conversations.fields
from chatapp.conversations.migrations import _full_text


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("catalog", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="DiscardedFile",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                (
                    "due_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, help_text="Later, for one that is still being stored."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Conversation",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("title", models.CharField(max_length=200)),
                ("title_terms", models.TextField(editable=False)),
                (
                    "seq",
                    models.PositiveIntegerField(
                        default=0, help_text="The last event, not counting a live reply's journal."
                    ),
                ),
                ("active_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "place",
                    models.CharField(
                        choices=[
                            ("listed", "Listed"),
                            ("pinned", "Pinned"),
                            ("archived", "Archived"),
                            ("temporary", "Temporary"),
                        ],
                        default="listed",
                        max_length=10,
                    ),
                ),
                (
                    "origin",
                    models.CharField(
                        blank=True, help_text="Its product and its id there, if it was imported.", max_length=200
                    ),
                ),
                (
                    "has_files",
                    models.BooleanField(default=False, help_text="Without any, a run need not look for documents."),
                ),
                ("is_deleted", models.BooleanField(default=False)),
                (
                    "expires_at",
                    models.DateTimeField(help_text="When it is erased, if it is deleted or temporary.", null=True),
                ),
                (
                    "agent",
                    models.ForeignKey(
                        help_text="The last to be asked.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="catalog.agent",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="conversations",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Attachment",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("file", models.FileField(upload_to="attachments")),
                ("name", models.CharField(max_length=255)),
                ("media_type", models.CharField(max_length=100)),
                ("width", models.PositiveIntegerField(default=0, help_text="Only an image has one.")),
                ("height", models.PositiveIntegerField(default=0)),
                (
                    "reading",
                    models.FileField(blank=True, help_text="A document's text and passages.", upload_to="attachments"),
                ),
                (
                    "tokens",
                    models.PositiveIntegerField(
                        help_text="Of its text. 0 if it has none, and null until it is read.", null=True
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="attachments",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="attachments",
                        to="conversations.conversation",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Folder",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                (
                    "owner",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="folders",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="conversation",
            name="folder",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="conversations",
                to="conversations.folder",
            ),
        ),
        migrations.CreateModel(
            name="Grant",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("service", models.CharField(help_text="A digest of the service's settings.", max_length=64)),
                ("secrets", models.TextField()),
                (
                    "owner",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="grants",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RemoteLink",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                (
                    "reply_id",
                    models.UUIDField(help_text="The last reply that it knows, unless a run has taken it.", null=True),
                ),
                ("link", models.JSONField()),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="remote_links",
                        to="conversations.conversation",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Turn",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("depth", models.PositiveIntegerField(help_text="How many turns come before it in its branch.")),
                ("position", models.PositiveIntegerField(default=0, help_text="How many siblings are older.")),
                ("message", chatapp.conversations.fields.MessageField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("streaming", "Streaming"),
                            ("waiting", "Waiting"),
                            ("complete", "Complete"),
                            ("stopped", "Stopped"),
                            ("truncated", "Truncated"),
                            ("failed", "Failed"),
                            ("interrupted", "Interrupted"),
                        ],
                        default="complete",
                        max_length=20,
                    ),
                ),
                (
                    "trace",
                    models.TextField(
                        blank=True, help_text="For Details: a line of JSON for each run that wrote the message."
                    ),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="turns",
                        to="conversations.conversation",
                    ),
                ),
                (
                    "parent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="children",
                        to="conversations.turn",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SearchEntry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("time", models.BigIntegerField(help_text="The message's, in milliseconds since 1970.")),
                ("terms", models.TextField()),
                (
                    "owner",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "turn",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="conversations.turn"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "search entries",
            },
        ),
        migrations.CreateModel(
            name="Feedback",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("agent", models.CharField(max_length=100, verbose_name="agent")),
                ("backend", models.CharField(blank=True, max_length=50, verbose_name="backend")),
                (
                    "rating",
                    models.CharField(choices=[("up", "Good"), ("down", "Bad")], max_length=4, verbose_name="rating"),
                ),
                ("comment", models.TextField(blank=True, max_length=4000, verbose_name="comment")),
                ("given_at", models.DateTimeField(auto_now=True, db_index=True, verbose_name="given at")),
                (
                    "turn",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="feedback", to="conversations.turn"
                    ),
                ),
            ],
            options={
                "verbose_name": "feedback",
                "verbose_name_plural": "feedback",
            },
        ),
        migrations.AddField(
            model_name="conversation",
            name="leaf",
            field=models.ForeignKey(
                help_text="Ends the shown branch.",
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="conversations.turn",
            ),
        ),
        migrations.AddConstraint(
            model_name="folder",
            constraint=models.UniqueConstraint(fields=("owner", "name"), name="one_folder_per_name"),
        ),
        migrations.AddConstraint(
            model_name="grant",
            constraint=models.UniqueConstraint(fields=("owner", "service"), name="one_grant_per_service"),
        ),
        migrations.AddIndex(
            model_name="turn",
            index=models.Index(fields=["conversation", "depth", "position", "id", "parent"], name="turns_by_depth"),
        ),
        migrations.AddIndex(
            model_name="searchentry",
            index=models.Index(fields=["owner", "-time", "-id"], name="newest_search_entries"),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(fields=["owner", "place", "folder", "-active_at", "-id"], name="newest_conversations"),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("expires_at__isnull", False)), fields=["expires_at"], name="expiring_conversations"
            ),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(fields=["origin"], name="conversations_by_origin"),
        ),
        migrations.RunPython(_full_text.create, _full_text.drop),
    ]
