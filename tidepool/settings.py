"""Settings. All that an operator may change comes from the environment."""

import sqlite3
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext
import environ
from csp.constants import NONE, SELF
from django.core.exceptions import ImproperlyConfigured

from tidepool import data_folder
from tidepool.protocol import limits
from tidepool.protocol.addresses import DEFAULT_URL

django_stubs_ext.monkeypatch()  # lets Django's classes take type arguments at run time
env = environ.Env()

PACKAGE_DIR = Path(__file__).resolve().parent
# Templates and static files sit beside the package in a checkout, and inside it in the wheel.
ASSETS_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent

TIDEPOOL_DATA = data_folder.private_data_folder()
TIDEPOOL_URL = (env.str("TIDEPOOL_URL", "") or DEFAULT_URL).strip().rstrip("/")
_rate_limit = env.str("TIDEPOOL_RATE_LIMIT", "").strip() or "1200"
if not _rate_limit.isdecimal():
    raise ImproperlyConfigured("TIDEPOOL_RATE_LIMIT must be a number of calls a minute, or 0 for no limit.")
TIDEPOOL_RATE_LIMIT = int(_rate_limit)
_patch_days = env.str("TIDEPOOL_PATCH_DAYS", "").strip() or "30"
if not (_patch_days.isdecimal() and 1 <= int(_patch_days) <= 36500):
    raise ImproperlyConfigured("TIDEPOOL_PATCH_DAYS must be the number of days to keep code for, from 1 to 36500.")
TIDEPOOL_PATCH_DAYS = int(_patch_days)

try:
    _address = urlsplit(TIDEPOOL_URL)
    if _address.scheme not in ("http", "https") or not _address.hostname or _address.path or _address.port == 0:
        raise ValueError
except ValueError:
    raise ImproperlyConfigured(
        f"TIDEPOOL_URL is {TIDEPOOL_URL!r}. Give a scheme and a host, with no path: https://tidepool.example.com"
    ) from None
_host = f"[{_address.hostname}]" if ":" in _address.hostname else _address.hostname
_https = _address.scheme == "https"

TIDEPOOL_OIDC: Any = None  # a `workplans.sso.config.Config`, which is imported only if it is wanted
if any(name.startswith("TIDEPOOL_OIDC_") and value.strip() for name, value in env.ENVIRON.items()):
    from workplans.sso import config

    TIDEPOOL_OIDC = config.read(env.ENVIRON)
_passwords = env.str("TIDEPOOL_PASSWORD_SIGN_IN", "").strip().lower() or "on"
if _passwords not in ("on", "off"):
    raise ImproperlyConfigured("TIDEPOOL_PASSWORD_SIGN_IN must be on or off.")
TIDEPOOL_PASSWORD_SIGN_IN = _passwords == "on"
if not (TIDEPOOL_PASSWORD_SIGN_IN or TIDEPOOL_OIDC):
    raise ImproperlyConfigured(
        "With TIDEPOOL_PASSWORD_SIGN_IN=off nobody could sign in. Also set TIDEPOOL_OIDC_ISSUER, "
        "TIDEPOOL_OIDC_CLIENT_ID and TIDEPOOL_OIDC_CLIENT_SECRET."
    )

DEBUG = False
SECRET_KEY = env.str("TIDEPOOL_SECRET_KEY", "") or data_folder.secret_key(TIDEPOOL_DATA)
ALLOWED_HOSTS = [_host, "localhost", "127.0.0.1", "[::1]"]
CSRF_FAILURE_VIEW = "workplans.web.errors.csrf_failure"
CSRF_TRUSTED_ORIGINS = [TIDEPOOL_URL]
SESSION_COOKIE_NAME = "tidepool_session"  # cookies ignore ports, and localhost runs other Django projects
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _https
SECURE_REDIRECT_EXEMPT = [r"^healthz"]
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if _https else 0
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if _https else None
# HSTS for subdomains, and preloading, would bind hosts that are not Tidepool's.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
DATA_UPLOAD_MAX_MEMORY_SIZE = limits.BODY_BYTES

INSTALLED_APPS = [
    "workplans",
    "tidepool.admin_site.Config",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "axes",
    "django_htmx",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "workplans.web.sign_in.BrowserSessions",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "workplans.web.errors.RefusalMiddleware",
    "axes.middleware.AxesMiddleware",
]

ROOT_URLCONF = "tidepool.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["workplans.web.filters", "workplans.web.rows", "workplans.web.diff.filters"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "workplans.web.sign_in.ways",
            ],
        },
    },
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS_DIR / "static"]
WHITENOISE_USE_FINDERS = True  # served from where they are installed, so nothing needs collectstatic
# Where it writes if it is run anyway. As STATIC_ROOT, WhiteNoise would warn that the folder is missing.
STORAGES = {
    "staticfiles": {
        "BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage",
        "OPTIONS": {"location": TIDEPOOL_DATA / "static"},
    },
}

_database: dict[str, Any]
if env.str("DATABASE_URL", ""):
    try:
        # The scheme first, because django-environ's warning about an unknown one quotes the password.
        if urlsplit(env.str("DATABASE_URL")).scheme not in ("postgres", "postgresql"):
            raise ValueError
        _database = env.db_url("DATABASE_URL")
    except ValueError:
        raise ImproperlyConfigured(
            "DATABASE_URL must be postgres://USER:PASSWORD@HOST:PORT/NAME, with any punctuation in the password "
            "percent-encoded. Unset it to use SQLite."
        ) from None
    _database |= {"ENGINE": "workplans.support.postgresql", "CONN_HEALTH_CHECKS": True}
    _database["OPTIONS"] = {
        "connect_timeout": limits.DATABASE_WAIT_SECONDS,
        # A database host that vanishes sends no reset, and the system would wait a quarter of an hour or more.
        "keepalives_idle": 30,
        "tcp_user_timeout": 30_000,
        **_database.get("OPTIONS", {}),
    }
else:
    if sqlite3.sqlite_version_info < (3, 34):  # the first with FTS5's trigram tokenizer, which search uses
        raise ImproperlyConfigured(
            f"Tidepool needs SQLite 3.34 or later, and this Python has {sqlite3.sqlite_version}. "
            "Use a Python with a newer SQLite, or set DATABASE_URL to use PostgreSQL."
        )
    _database = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": TIDEPOOL_DATA / data_folder.DATABASE_NAME,
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": limits.DATABASE_WAIT_SECONDS,
            # FULL: an approval that an agent has acted on must survive a power cut.
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
        },
    }
DATABASES = {"default": {**_database, "CONN_MAX_AGE": None}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

TIME_ZONE = "UTC"
USE_I18N = False

LOGIN_URL = "/login/"
LOGIN_REDIRECT_URL = "/"
LOGOUT_REDIRECT_URL = "/login/"
# A session lasts only while the backend that began it is listed.
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    *(["django.contrib.auth.backends.ModelBackend"] if TIDEPOOL_PASSWORD_SIGN_IN else []),
    *(["workplans.sso.backend.Backend"] if TIDEPOOL_OIDC else []),
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=10)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_HANDLER = "workplans.accounts.throttle.Handler"
AXES_CLIENT_IP_CALLABLE = "workplans.accounts.throttle.client_address"
AXES_LOCKOUT_CALLABLE = "workplans.accounts.throttle.locked_out"
AXES_ENABLE_ADMIN = False

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "script-src": [SELF],
        "img-src": [SELF, "data:"],
        "object-src": [NONE],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    },
}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["workplans.api.authentication.BearerAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": [],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "workplans.api.errors.handle_exception",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Tidepool",
    "DESCRIPTION": "Plans, approvals and todos for coding agents.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "PREPROCESSING_HOOKS": ["workplans.api.schemas.without_trailing_slashes"],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {
            "class": "workplans.support.logs.SafeFormatter",
            "format": "[{asctime}] [{process}] [{levelname}] {message}",
            "style": "{",
        }
    },
    "handlers": {
        "stderr": {"class": "logging.StreamHandler", "formatter": "plain"},
        "nowhere": {"class": "logging.NullHandler"},
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        # Django warns of every 4xx with its path, and a refusal is ordinary here.
        "django": {"handlers": [], "level": "ERROR"},
        # These two quote the URLs of alert destinations, which are secrets.
        "apprise": {"handlers": ["nowhere"], "propagate": False},
        "urllib3": {"handlers": ["nowhere"], "propagate": False},
    },
}
