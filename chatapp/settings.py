"""Every setting that an operator may change comes from the environment: see docs/configuration.md."""

import hmac
import os
import zlib
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django
import environ
from django.conf import global_settings
from django.utils.csp import CSP

from agents.storage import data_dir
from chatapp import environment, postgres, secret_key

env = environ.Env()

# A search gains little from more threads, and they would go on spinning after it, beside live replies.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

DATA_DIR = data_dir()
SECRET_KEY_FILE = None if env.str("PARLEY_SECRET_KEY", "") else DATA_DIR / "secret-key"
SECRET_KEY = secret_key.read_or_create(SECRET_KEY_FILE)[0] if SECRET_KEY_FILE else env.str("PARLEY_SECRET_KEY")
OLD_SECRET_KEY = env.str("PARLEY_OLD_SECRET_KEY", "")  # It only decrypts. It may have leaked, so it signs nothing.
DEBUG = env.bool("PARLEY_DEBUG", False)

# Where people reach the site

PUBLIC_URL = environment.read("PARLEY_URL", environment.public_url, "https://chat.example.com, with no path", "")
_public = urlsplit(PUBLIC_URL)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *filter(None, [_public.hostname])]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
IS_BEHIND_TLS = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _public.scheme == "https"
SECURE_SSL_HOST = _public.netloc
SECURE_HSTS_SECONDS = 365 * 24 * 3600 * IS_BEHIND_TLS
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if IS_BEHIND_TLS else None
ALLAUTH_TRUSTED_PROXY_COUNT = environment.read("PARLEY_PROXIES", int, "1", int(IS_BEHIND_TLS))

# The project

INSTALLED_APPS = [
    "chatapp",
    "chatapp.accounts",
    "chatapp.audit",
    "chatapp.catalog",
    "chatapp.conversations",
    "chatapp.inspector",
    "chatapp.knowledge",
    "chatapp.memory",
    "chatapp.operations",
    "chatapp.personal",
    "chatapp.rendering",
    "chatapp.runs",
    "chatapp.sharing",
    "chatapp.transfer",
    "chatapp.usage",
    "chatapp.administration.apps.AdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "servestatic",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "django_tasks_db",
]
MIDDLEWARE = [
    "chatapp.assets.compressed",
    "servestatic.middleware.ServeStaticMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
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
TIME_ZONE = environment.read("PARLEY_TIME_ZONE", environment.zone, "Europe/Berlin", "UTC")

# Storage

MEDIA_ROOT = DATA_DIR / "files"
BUCKET: dict[str, Any] = environment.read(
    "STORAGE_URL", environment.bucket, "https://key-id:password@s3.example.com/bucket?region=eu-west-1", {}
)
if BUCKET:
    STORAGES = {**global_settings.STORAGES, "default": {"BACKEND": "chatapp.bucket.Bucket", "OPTIONS": BUCKET}}
    if SECRET_KEY_FILE:
        raise SystemExit("STORAGE_URL needs PARLEY_SECRET_KEY too, or each node would make a key of its own.")
_database: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "parley.sqlite3"}
DATABASES = {
    "default": environment.read("DATABASE_URL", environment.database, "postgres://user:password@host/parley", _database)
}
_options = DATABASES["default"].setdefault("OPTIONS", {})
if DATABASES["default"]["ENGINE"] == _database["ENGINE"]:
    # A transaction that begins by reading cannot wait for the write lock, so each takes it at once.
    _options.update(transaction_mode="IMMEDIATE", timeout=30)
    _options["init_command"] = "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON"
else:
    _options.update(postgres.options() | _options)
    MIDDLEWARE.insert(1, "chatapp.downloads.releasing")
TASKS = {"default": {"BACKEND": "django_tasks_db.DatabaseBackend"}}
CHANNEL_LAYERS: dict[str, Any] = {"default": {"BACKEND": "chatapp.runs.layer.LocalLayer"}}
# The API's replies are apart, so that they cannot crowd out the counts of failed sign-ins.
_memory = {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}
CACHES: dict[str, Any] = {
    "default": {**_memory, "OPTIONS": {"MAX_ENTRIES": 100_000}},
    "replies": {**_memory, "LOCATION": "replies", "OPTIONS": {"MAX_ENTRIES": 500}},
}
if REDIS_URL := environment.read("REDIS_URL", environment.redis, "redis://:password@host:6379/0", ""):
    # Publications know nothing of Redis's database numbers, and two sites must not hear each other.
    _site = hmac.digest(SECRET_KEY.encode(), f"{PUBLIC_URL} {urlsplit(REDIS_URL).path}".encode(), "sha256")
    _prefix = f"parley-{_site[:8].hex()}"
    _relay = {"BACKEND": "chatapp.runs.relay.RelayedLayer", "CONFIG": {"url": REDIS_URL, "prefix": _prefix}}
    CHANNEL_LAYERS = {"default": _relay}
    _shared = {"BACKEND": "chatapp.cache.SharedCache", "LOCATION": REDIS_URL}
    CACHES = {name: {**cache, **_shared, "KEY_PREFIX": f"{_prefix}-{name}"} for name, cache in CACHES.items()}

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
ACCOUNT_ADAPTER = "chatapp.accounts.adapters.AccountAdapter"
ACCOUNT_LOGIN_METHODS = {"username", "email"}
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_LOGOUT_REDIRECT_URL = "account_login"
# A whole office may sign in from one address. Guessing is held back by the limits on failures.
ACCOUNT_RATE_LIMITS = {"login": "600/m/ip", "login_failed": "10/m/ip,5/5m/key", "reset_password": "20/m/ip,3/10m/key"}
PASSWORD_RESET_TIMEOUT = 24 * 3600
MFA_ADAPTER = "chatapp.accounts.adapters.TwoStepAdapter"
MFA_ALLOW_UNVERIFIED_EMAIL = True  # An address comes from an admin or a provider, and nobody can change their own.
MFA_FORMS = {"activate_totp": "chatapp.accounts.two_step.SetupForm"}
MFA_TOTP_ISSUER = "Parley"
MFA_TOTP_TOLERANCE = 1  # A code that changes while it is being typed still counts.
SOCIALACCOUNT_ADAPTER = "chatapp.accounts.sso.flow.Adapter"

MAILERS: dict[str, Any] = environment.read(
    "EMAIL_URL", environment.mailers, "smtp+tls://user:password@mail.example.com:587", {}
)
if MAILERS and not PUBLIC_URL:
    raise SystemExit("EMAIL_URL needs PARLEY_URL too, for the links that are sent.")
DEFAULT_FROM_EMAIL = env.str("PARLEY_MAIL_FROM", "") or f"Parley <parley@{_public.hostname}>"

SECURE_CSP = {
    "default-src": [CSP.NONE],
    "script-src": [CSP.SELF],
    "style-src": [CSP.SELF],
    "img-src": [CSP.SELF, "data:"],
    "connect-src": [CSP.SELF],
    "manifest-src": [CSP.SELF],
    "form-action": [CSP.SELF],
    "base-uri": [CSP.NONE],
    "frame-ancestors": [CSP.NONE],
}

# A site need have no mailer, and whether other sites of its domain must use TLS is not for Parley to say.
SILENCED_SYSTEM_CHECKS = ["mail.W001", "security.W005", "security.W021"]

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "json": {"()": "chatapp.logs.Formatter"},
        "plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"},
    },
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain" if DEBUG else "json"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},  # Or anyone could fill the log with pages that are not there.
        "channels_redis": {"level": "CRITICAL"},  # These two would repeat an outage that is logged already.
        "psycopg.pool": {"level": "ERROR"},
        "chatapp": {"level": "INFO"},
        "parley.runs": {"level": "INFO"},
    },
}
