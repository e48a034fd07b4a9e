"""Every setting that an operator may change comes from the environment: see docs/configuration.md."""

import os
import zlib
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django
import environ

from agents.storage import data_dir
from chatapp import secret_key

env = environ.Env()

# A search gains little from more threads, and they would go on spinning after it, beside live replies.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

DATA_DIR = data_dir()
SECRET_KEY = env.str("PARLEY_SECRET_KEY", "") or secret_key.read_or_create(DATA_DIR / "secret-key")
DEBUG = env.bool("PARLEY_DEBUG", False)

# Where people reach the site

PUBLIC_URL = env.str("PARLEY_URL", "").strip().rstrip("/")
_public = urlsplit(PUBLIC_URL)
if PUBLIC_URL and (_public.scheme not in ("http", "https") or _public.path or not _public.hostname):
    raise SystemExit(f"PARLEY_URL must look like https://chat.example.com, with no path. It is {PUBLIC_URL!r}.")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *filter(None, [_public.hostname])]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _public.scheme == "https"
ALLAUTH_TRUSTED_PROXY_COUNT = env.int("PARLEY_PROXIES", 0)

# The project

INSTALLED_APPS = [
    "chatapp",
    "chatapp.accounts",
    "chatapp.catalog",
    "chatapp.conversations",
    "chatapp.inspector",
    "chatapp.knowledge",
    "chatapp.memory",
    "chatapp.personal",
    "chatapp.rendering",
    "chatapp.runs",
    "chatapp.sharing",
    "chatapp.transfer",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "servestatic",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "django_tasks",
    "django_tasks_db",
]
MIDDLEWARE = [
    "chatapp.assets.compressed",
    "servestatic.middleware.ServeStaticMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
]
ROOT_URLCONF = "chatapp.urls"
ASGI_APPLICATION = "chatapp.asgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "django.templatetags.i18n",
                "django.templatetags.static",
                "chatapp.rendering.templatetags.icons",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
LANGUAGE_CODE = env.str("PARLEY_LANGUAGE", "en").strip().lower().replace("_", "-")
LOCALE_PATHS = [DATA_DIR / "locale"]
TIME_ZONE = "UTC"

# Storage

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
MEDIA_ROOT = DATA_DIR / "files"
_database: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "parley.sqlite3"}
DATABASES = {"default": env.db_url() if env.str("DATABASE_URL", "") else _database}
_options = DATABASES["default"].setdefault("OPTIONS", {})
if DATABASES["default"]["ENGINE"] == _database["ENGINE"]:
    # A transaction that begins by reading cannot wait for the write lock, so each takes it at once.
    _options.update(transaction_mode="IMMEDIATE", timeout=30)
    _options["init_command"] = "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON"
else:
    _options.setdefault("pool", {"min_size": 1, "max_size": 24})
TASKS = {"default": {"BACKEND": "django_tasks_db.DatabaseBackend"}}
CHANNEL_LAYERS = {"default": {"BACKEND": "chatapp.runs.layer.LocalLayer"}}

# The URL changes with the files, so browsers may keep them for ever, and there is no collectstatic step.
_assets = sorted((Path(__file__).parent / "static").rglob("*.*"))
_version = zlib.crc32(b"".join([django.__version__.encode(), *map(Path.read_bytes, _assets)]))
STATIC_URL = f"/static/{_version:08x}/"
SERVESTATIC_USE_FINDERS = True
SERVESTATIC_MAX_AGE = 0 if DEBUG else 365 * 24 * 3600

# Limits

MAX_MESSAGE_BYTES = DATA_UPLOAD_MAX_MEMORY_SIZE = 4_000_000
MAX_BODY_BYTES = 64_000_000

# Accounts

AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "/"
ACCOUNT_ADAPTER = "chatapp.accounts.adapter.AccountAdapter"
ACCOUNT_LOGIN_METHODS = {"username", "email"}
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_LOGOUT_REDIRECT_URL = "account_login"
# A whole office may sign in from one address. Guessing is held back by the limits on failures.
ACCOUNT_RATE_LIMITS = {"login": "600/m/ip", "login_failed": "10/m/ip,5/5m/key"}

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'none'"],
        "script-src": ["'self'"],
        "style-src": ["'self'"],
        "img-src": ["'self'", "data:"],
        "connect-src": ["'self'"],
        "manifest-src": ["'self'"],
        "form-action": ["'self'"],
        "base-uri": ["'none'"],
        "frame-ancestors": ["'none'"],
    }
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    # A refused request is logged with its path, and the path of the setup link is a secret.
    "loggers": {"django": {"handlers": [], "level": "ERROR"}, "parley.runs": {"level": "INFO"}},
}
