from decimal import Decimal

import django.core.validators
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import chatapp.catalog.schemas


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Backend",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("use", models.CharField(max_length=100, verbose_name="use")),
                ("settings", models.JSONField(default=dict, editable=False)),
                ("secrets", models.TextField(blank=True, editable=False)),
                (
                    "slug",
                    models.SlugField(
                        help_text="Letters, digits, - and _. Only admins see it.", unique=True, verbose_name="name"
                    ),
                ),
                (
                    "concurrency",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        help_text="Further calls wait in a queue, in which people take turns. Blank is no limit.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(10000),
                        ],
                        verbose_name="calls at once",
                    ),
                ),
            ],
            options={
                "verbose_name": "backend",
                "verbose_name_plural": "backends",
                "ordering": ["slug"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="McpServer",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("use", models.CharField(max_length=100, verbose_name="use")),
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
                "verbose_name_plural": "MCP servers",
                "ordering": ["slug"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="SignIn",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("use", models.CharField(max_length=100, verbose_name="use")),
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
                "verbose_name": "sign-in provider",
                "verbose_name_plural": "sign-in providers",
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
                (
                    "keep_conversations_days",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="One with no newer message is erased within the hour, for good. Blank keeps them all.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(36500),
                        ],
                        verbose_name="days to keep conversations",
                    ),
                ),
                (
                    "keep_usage_days",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="At least 31, which quotas need. Blank keeps it all.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(31),
                            django.core.validators.MaxValueValidator(36500),
                        ],
                        verbose_name="days to keep usage",
                    ),
                ),
                (
                    "keep_audit_days",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Blank keeps it all.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(36500),
                        ],
                        verbose_name="days to keep the audit trail",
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
            options={
                "verbose_name": "access",
            },
        ),
        migrations.CreateModel(
            name="Agent",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "name",
                    models.CharField(help_text="What people see in the chat.", max_length=100, verbose_name="name"),
                ),
                (
                    "slug",
                    models.SlugField(
                        help_text="Its name in links, files and stored messages. It cannot change.",
                        unique=True,
                        verbose_name="slug",
                    ),
                ),
                (
                    "description",
                    models.CharField(
                        blank=True, help_text="Shown in a new conversation.", max_length=300, verbose_name="description"
                    ),
                ),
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
                        blank=True,
                        help_text="As the backend names it. Most remote agents have none.",
                        max_length=200,
                        verbose_name="model",
                    ),
                ),
                (
                    "instructions",
                    models.TextField(
                        blank=True,
                        help_text="The system prompt. {{ user }} becomes the person's name, and {{ date }} their date.",
                        verbose_name="instructions",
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
                        verbose_name="context tokens",
                    ),
                ),
                (
                    "max_tokens",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="The longest reply.",
                        null=True,
                        validators=[django.core.validators.MinValueValidator(1)],
                        verbose_name="max tokens",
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
                        verbose_name="temperature",
                    ),
                ),
                (
                    "reasoning_effort",
                    models.CharField(
                        blank=True,
                        help_text="Such as low, medium or high.",
                        max_length=20,
                        verbose_name="reasoning effort",
                    ),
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
                        verbose_name="output schema",
                    ),
                ),
                (
                    "mode",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("round-robin", "Round robin: each speaks in turn"),
                            ("moderated", "Moderated: a model picks the next speaker"),
                            ("compare", "Compare: all answer at once, side by side"),
                        ],
                        max_length=20,
                        verbose_name="mode",
                    ),
                ),
                (
                    "rounds",
                    models.PositiveSmallIntegerField(
                        default=1,
                        help_text="For each message. A round has as many turns as the team has members.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(10),
                        ],
                        verbose_name="rounds",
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
                    "moderator",
                    models.ForeignKey(
                        blank=True,
                        help_text="Its model picks the speakers of a moderated team. Blank takes the first member's.",
                        limit_choices_to={"mode": ""},
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="catalog.agent",
                        verbose_name="moderator",
                    ),
                ),
                (
                    "backend",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="agents",
                        to="catalog.backend",
                        verbose_name="backend",
                    ),
                ),
            ],
            options={
                "verbose_name": "agent",
                "verbose_name_plural": "agents",
                "ordering": ["name"],
            },
        ),
        migrations.AddField(
            model_name="access",
            name="agent",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="catalog.agent"),
        ),
        migrations.CreateModel(
            name="Team",
            fields=[],
            options={
                "verbose_name": "team",
                "verbose_name_plural": "teams",
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("catalog.agent",),
        ),
        migrations.CreateModel(
            name="Collection",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "slug",
                    models.SlugField(
                        help_text="Letters, digits, - and _, with no spaces. Only admins see it.",
                        unique=True,
                        verbose_name="name",
                    ),
                ),
                (
                    "search",
                    models.CharField(
                        choices=[
                            ("joined", "By keywords and by meaning"),
                            ("keyword", "By keywords only, with no embedding model"),
                            ("vector", "By meaning only"),
                        ],
                        default="joined",
                        max_length=10,
                        verbose_name="search",
                    ),
                ),
                (
                    "model",
                    models.CharField(
                        blank=True, help_text="As the backend names it.", max_length=200, verbose_name="embedding model"
                    ),
                ),
                (
                    "backend",
                    models.ForeignKey(
                        blank=True,
                        help_text="It gets every passage and every question. Blank uses a built-in model for English, which runs on this server and is downloaded from huggingface.co once (23 MB).",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="catalog.backend",
                        verbose_name="embeddings from",
                    ),
                ),
            ],
            options={
                "verbose_name": "collection",
                "verbose_name_plural": "collections",
                "ordering": ["slug"],
            },
        ),
        migrations.CreateModel(
            name="Member",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("position", models.PositiveSmallIntegerField(default=0, verbose_name="position")),
                (
                    "agent",
                    models.ForeignKey(
                        limit_choices_to={"mode": ""},
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="catalog.agent",
                        verbose_name="agent",
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="members", to="catalog.agent"
                    ),
                ),
            ],
            options={
                "verbose_name": "member",
                "verbose_name_plural": "members",
                "ordering": ["position", "pk"],
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Middleware",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("use", models.CharField(max_length=100, verbose_name="use")),
                ("settings", models.JSONField(default=dict, editable=False)),
                ("secrets", models.TextField(blank=True, editable=False)),
                ("position", models.PositiveSmallIntegerField(default=0, verbose_name="position")),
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
                    "collection",
                    models.ForeignKey(
                        blank=True,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="catalog.collection",
                    ),
                ),
                (
                    "delegate",
                    models.ForeignKey(
                        blank=True,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="catalog.agent",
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
                "verbose_name": "middleware",
                "verbose_name_plural": "middleware",
                "ordering": ["position", "pk"],
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Price",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "model",
                    models.CharField(blank=True, help_text="As agents name it.", max_length=200, verbose_name="model"),
                ),
                (
                    "input",
                    models.DecimalField(
                        decimal_places=6,
                        help_text="In US dollars for a million tokens.",
                        max_digits=10,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="input",
                    ),
                ),
                (
                    "output",
                    models.DecimalField(
                        decimal_places=6,
                        max_digits=10,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="output",
                    ),
                ),
                (
                    "cached",
                    models.DecimalField(
                        blank=True,
                        decimal_places=6,
                        help_text="Blank costs as input does.",
                        max_digits=10,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="cached input",
                    ),
                ),
                (
                    "cache_write",
                    models.DecimalField(
                        blank=True,
                        decimal_places=6,
                        help_text="Blank costs as input does.",
                        max_digits=10,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="cache write",
                    ),
                ),
                (
                    "backend",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="prices",
                        to="catalog.backend",
                        verbose_name="backend",
                    ),
                ),
            ],
            options={
                "verbose_name": "price",
                "verbose_name_plural": "prices",
                "ordering": ["backend__slug", "model"],
            },
        ),
        migrations.CreateModel(
            name="Provider",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("use", models.CharField(max_length=100, verbose_name="use")),
                ("settings", models.JSONField(default=dict, editable=False)),
                ("secrets", models.TextField(blank=True, editable=False)),
                ("position", models.PositiveSmallIntegerField(default=0, verbose_name="position")),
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
                    "collection",
                    models.ForeignKey(
                        blank=True,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="catalog.collection",
                    ),
                ),
                (
                    "delegate",
                    models.ForeignKey(
                        blank=True,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="catalog.agent",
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
                "verbose_name_plural": "context providers",
                "ordering": ["position", "pk"],
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Quota",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "slug",
                    models.SlugField(
                        help_text="Letters, digits, - and _. Only admins see it.", unique=True, verbose_name="name"
                    ),
                ),
                (
                    "each",
                    models.BooleanField(
                        default=False,
                        help_text="Otherwise all whom it covers share the one amount.",
                        verbose_name="for each person",
                    ),
                ),
                (
                    "period",
                    models.CharField(
                        choices=[("day", "Day"), ("month", "Calendar month")],
                        default="month",
                        max_length=5,
                        verbose_name="period",
                    ),
                ),
                (
                    "messages",
                    models.PositiveBigIntegerField(
                        blank=True,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(1)],
                        verbose_name="messages",
                    ),
                ),
                (
                    "tokens",
                    models.PositiveBigIntegerField(
                        blank=True,
                        help_text="Input and output together.",
                        null=True,
                        validators=[django.core.validators.MinValueValidator(1)],
                        verbose_name="tokens",
                    ),
                ),
                (
                    "cost",
                    models.DecimalField(
                        blank=True,
                        decimal_places=2,
                        help_text="In US dollars. A model that has no price costs nothing.",
                        max_digits=11,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(Decimal("0.01"))],
                        verbose_name="cost",
                    ),
                ),
                (
                    "agent",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="catalog.agent",
                        verbose_name="agent or team",
                    ),
                ),
                (
                    "group",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="auth.group",
                        verbose_name="group",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="user",
                    ),
                ),
            ],
            options={
                "verbose_name": "quota",
                "verbose_name_plural": "quotas",
                "ordering": ["slug"],
            },
        ),
        migrations.CreateModel(
            name="Readers",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("collection", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="catalog.collection")),
                ("group", models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="auth.group")),
            ],
            options={
                "verbose_name": "readers",
                "verbose_name_plural": "readers",
            },
        ),
        migrations.AddField(
            model_name="collection",
            name="groups",
            field=models.ManyToManyField(
                editable=False, related_name="collections", through="catalog.Readers", to="auth.group"
            ),
        ),
        migrations.CreateModel(
            name="Tool",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("use", models.CharField(max_length=100, verbose_name="use")),
                ("settings", models.JSONField(default=dict, editable=False)),
                ("secrets", models.TextField(blank=True, editable=False)),
                ("position", models.PositiveSmallIntegerField(default=0, verbose_name="position")),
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
                    "collection",
                    models.ForeignKey(
                        blank=True,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="catalog.collection",
                    ),
                ),
                (
                    "delegate",
                    models.ForeignKey(
                        blank=True,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="catalog.agent",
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
                "verbose_name": "tool",
                "verbose_name_plural": "tools",
                "ordering": ["position", "pk"],
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.AddConstraint(
            model_name="access",
            constraint=models.UniqueConstraint(fields=("agent", "group"), name="one_access_per_group"),
        ),
        migrations.AddConstraint(
            model_name="price",
            constraint=models.UniqueConstraint(fields=("backend", "model"), name="one_price_per_model"),
        ),
        migrations.AddConstraint(
            model_name="readers",
            constraint=models.UniqueConstraint(fields=("collection", "group"), name="one_reading_per_group"),
        ),
    ]
