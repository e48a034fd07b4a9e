import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

import chatapp.catalog.schemas


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
    ]

    operations = [
        migrations.CreateModel(
            name="Backend",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("use", models.CharField(max_length=100)),
                ("settings", models.JSONField(default=dict, editable=False)),
                ("secrets", models.TextField(blank=True, editable=False)),
                (
                    "slug",
                    models.SlugField(
                        help_text="Letters, digits, - and _. Only admins see it.", unique=True, verbose_name="name"
                    ),
                ),
            ],
            options={
                "ordering": ["slug"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="McpServer",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("use", models.CharField(max_length=100)),
                ("settings", models.JSONField(default=dict, editable=False)),
                ("secrets", models.TextField(blank=True, editable=False)),
                (
                    "slug",
                    models.SlugField(
                        help_text="Letters, digits, - and _. Only admins see it.", unique=True, verbose_name="name"
                    ),
                ),
            ],
            options={
                "verbose_name": "MCP server",
                "ordering": ["slug"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="SiteSettings",
            fields=[
                ("id", models.PositiveSmallIntegerField(default=1, editable=False, primary_key=True, serialize=False)),
                (
                    "public_links",
                    models.BooleanField(
                        default=False,
                        help_text="People may share a conversation with anyone who has its link. Otherwise readers have to sign in.",
                        verbose_name="allow public links",
                    ),
                ),
            ],
            options={
                "verbose_name": "site settings",
                "verbose_name_plural": "site settings",
            },
        ),
        migrations.CreateModel(
            name="Access",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("group", models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="auth.group")),
            ],
        ),
        migrations.CreateModel(
            name="Agent",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(help_text="What people see in the chat.", max_length=100)),
                (
                    "slug",
                    models.SlugField(
                        help_text="Its name in links, files and stored messages. It cannot change.", unique=True
                    ),
                ),
                ("description", models.CharField(blank=True, help_text="Shown in a new conversation.", max_length=300)),
                ("picture", models.TextField(blank=True, editable=False)),
                (
                    "starters",
                    models.TextField(
                        blank=True,
                        help_text="Offered in a new conversation, one on each line.",
                        max_length=4000,
                        verbose_name="starter prompts",
                    ),
                ),
                (
                    "model",
                    models.CharField(
                        blank=True, help_text="As the backend names it. Most remote agents have none.", max_length=200
                    ),
                ),
                (
                    "instructions",
                    models.TextField(
                        blank=True,
                        help_text="The system prompt. {{ user }} becomes the person's name, and {{ date }} their date.",
                    ),
                ),
                ("vision", models.BooleanField(default=False, verbose_name="can see images")),
                (
                    "context_tokens",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="The model's window. Old turns that do not fit are left out. Blank sends them all.",
                        null=True,
                        validators=[django.core.validators.MinValueValidator(256)],
                    ),
                ),
                (
                    "max_tokens",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="The longest reply.",
                        null=True,
                        validators=[django.core.validators.MinValueValidator(1)],
                    ),
                ),
                (
                    "temperature",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(2),
                        ],
                    ),
                ),
                (
                    "reasoning_effort",
                    models.CharField(blank=True, help_text="Such as low, medium or high.", max_length=20),
                ),
                (
                    "max_rounds",
                    models.PositiveSmallIntegerField(
                        default=10,
                        help_text="After this many in one reply, the model has to answer without tools.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(100),
                        ],
                        verbose_name="rounds of tool calls",
                    ),
                ),
                (
                    "max_result_characters",
                    models.PositiveIntegerField(
                        default=50000,
                        help_text="In characters. A result is also cut to a quarter of the window.",
                        validators=[
                            django.core.validators.MinValueValidator(100),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="longest tool result",
                    ),
                ),
                (
                    "output_schema",
                    models.TextField(
                        blank=True,
                        help_text="A JSON Schema. A reply that does not fit it is repaired once, or fails.",
                        validators=[chatapp.catalog.schemas.validate],
                    ),
                ),
                ("changed_at", models.DateTimeField(auto_now=True)),
                (
                    "groups",
                    models.ManyToManyField(
                        editable=False, related_name="agents", through="catalog.Access", to="auth.group"
                    ),
                ),
                (
                    "backend",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="agents", to="catalog.backend"
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.AddField(
            model_name="access",
            name="agent",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="catalog.agent"),
        ),
        migrations.CreateModel(
            name="Middleware",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("use", models.CharField(max_length=100)),
                ("settings", models.JSONField(default=dict, editable=False)),
                ("secrets", models.TextField(blank=True, editable=False)),
                ("position", models.PositiveSmallIntegerField(default=0)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="middleware", to="catalog.agent"
                    ),
                ),
                (
                    "backend",
                    models.ForeignKey(
                        blank=True,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="catalog.backend",
                    ),
                ),
                (
                    "server",
                    models.ForeignKey(
                        blank=True,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="catalog.mcpserver",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "middleware",
                "ordering": ["position", "pk"],
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Provider",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("use", models.CharField(max_length=100)),
                ("settings", models.JSONField(default=dict, editable=False)),
                ("secrets", models.TextField(blank=True, editable=False)),
                ("position", models.PositiveSmallIntegerField(default=0)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="providers", to="catalog.agent"
                    ),
                ),
                (
                    "backend",
                    models.ForeignKey(
                        blank=True,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="catalog.backend",
                    ),
                ),
                (
                    "server",
                    models.ForeignKey(
                        blank=True,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="catalog.mcpserver",
                    ),
                ),
            ],
            options={
                "verbose_name": "context provider",
                "ordering": ["position", "pk"],
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Tool",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("use", models.CharField(max_length=100)),
                ("settings", models.JSONField(default=dict, editable=False)),
                ("secrets", models.TextField(blank=True, editable=False)),
                ("position", models.PositiveSmallIntegerField(default=0)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tools", to="catalog.agent"
                    ),
                ),
                (
                    "backend",
                    models.ForeignKey(
                        blank=True,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="catalog.backend",
                    ),
                ),
                (
                    "server",
                    models.ForeignKey(
                        blank=True,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="catalog.mcpserver",
                    ),
                ),
            ],
            options={
                "ordering": ["position", "pk"],
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.AddConstraint(
            model_name="access",
            constraint=models.UniqueConstraint(fields=("agent", "group"), name="one_access_per_group"),
        ),
    ]
