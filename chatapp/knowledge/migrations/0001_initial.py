import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("catalog", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Document",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=500, verbose_name="name")),
                ("file", models.FileField(upload_to="documents")),
                ("digest", models.CharField(max_length=64)),
                (
                    "folder",
                    models.TextField(
                        blank=True, help_text="The folder that it mirrors a file of, if a command added it."
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("indexing", "Indexing"),
                            ("ready", "Ready"),
                            ("failed", "Cannot be read"),
                        ],
                        db_index=True,
                        default="waiting",
                        max_length=10,
                        verbose_name="state",
                    ),
                ),
                ("problem", models.TextField(blank=True, verbose_name="problem")),
                ("percent", models.PositiveSmallIntegerField(default=0)),
                ("passages", models.PositiveIntegerField(default=0, verbose_name="passages")),
                (
                    "space",
                    models.CharField(
                        blank=True, help_text="The collection's, once every passage has a vector.", max_length=250
                    ),
                ),
                ("claim", models.UUIDField(help_text="Only the indexer that holds it may write.", null=True)),
                ("heard_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                (
                    "collection",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="documents",
                        to="catalog.collection",
                        verbose_name="collection",
                    ),
                ),
            ],
            options={
                "verbose_name": "document",
                "verbose_name_plural": "documents",
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Batch",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("is_live", models.BooleanField(default=False)),
                ("space", models.CharField(blank=True, max_length=250)),
                ("packed", models.BinaryField()),
                (
                    "collection",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="catalog.collection",
                    ),
                ),
                (
                    "document",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING, related_name="batches", to="knowledge.document"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "batches",
                "default_permissions": (),
            },
        ),
        migrations.AddConstraint(
            model_name="document",
            constraint=models.UniqueConstraint(fields=("collection", "name"), name="one_document_per_name"),
        ),
        migrations.AddIndex(
            model_name="batch",
            index=models.Index(fields=["collection", "is_live", "id"], name="live_batches"),
        ),
    ]
