import django.core.validators
import django.db.models.deletion
from django.db import migrations, models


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
                ("changed_at", models.DateTimeField(auto_now=True)),
            ],
            options={
                "ordering": ["slug"],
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
                ("model", models.CharField(help_text="As the backend names it.", max_length=200)),
                ("instructions", models.TextField(blank=True, help_text="The system prompt.")),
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
            ],
            options={
                "verbose_name_plural": "middleware",
                "ordering": ["position", "pk"],
                "abstract": False,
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
            ],
            options={
                "verbose_name": "context provider",
                "ordering": ["position", "pk"],
                "abstract": False,
            },
        ),
        migrations.AddConstraint(
            model_name="access",
            constraint=models.UniqueConstraint(fields=("agent", "group"), name="one_access_per_group"),
        ),
    ]
