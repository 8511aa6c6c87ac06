"""Django's settings. What an installation may change comes from the environment: see docs/settings.md."""

import os
from datetime import timedelta

from casino.ops import environment

PITBOOK_HOME = environment.home()
# These seed a new database. After that the database decides, and a value that differs is refused.
PITBOOK_TIME_ZONE = os.environ.get("PITBOOK_TIME_ZONE", "")
PITBOOK_DAY_STARTS = os.environ.get("PITBOOK_DAY_STARTS", "")
PITBOOK_CURRENCY = os.environ.get("PITBOOK_CURRENCY", "")

SECRET_KEY = environment.secret_key()
DEBUG = False
ALLOWED_HOSTS = environment.read_list("PITBOOK_ALLOWED_HOSTS") or list(environment.LOOPBACK_HOSTS)

# Behind a proxy that ends TLS, and sets X-Forwarded-Proto and X-Forwarded-For.
PITBOOK_HTTPS = environment.read_boolean("PITBOOK_HTTPS")
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PITBOOK_HTTPS
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if PITBOOK_HTTPS else None
SECURE_REDIRECT_EXEMPT = [r"^(livez|healthz|readyz|metrics)$"]
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if PITBOOK_HTTPS else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "data:"],
        "form-action": ["'self'"],
        "base-uri": ["'none'"],
        "object-src": ["'none'"],
        "frame-ancestors": ["'none'"],
    }
}
PITBOOK_RATE_LIMIT = environment.read_number("PITBOOK_RATE_LIMIT", 5000)
PITBOOK_METRICS_TOKEN = os.environ.get("PITBOOK_METRICS_TOKEN", "")

INSTALLED_APPS = [
    "django.contrib.auth",
    "django_otp",
    "django_otp.plugins.otp_totp",
    "casino.pit",
    "casino.pit.apps.PitAdminConfig",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "axes",
    "csp",
    "django_filters",
    "django_htmx",
    "django_tables2",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "casino",
    "casino.core",
    "ledger",
    "casino.staff",
    "tables",
    "reports",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "casino.ops.middleware.RequestLogMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    # Before the CSRF check, which reads the whole body.
    "casino.ops.middleware.RequestLimitsMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]

ROOT_URLCONF = "casino.urls"
WSGI_APPLICATION = "casino.wsgi.application"
APPEND_SLASH = False

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": ["django.templatetags.i18n", "django.templatetags.static", "casino.pit.tags"],
        },
    }
]

DATABASES = {"default": environment.database()}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

AUTH_USER_MODEL = "staff.User"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "casino.staff.sign_in.StaffBackend"]
SESSION_ENGINE = "casino.staff.sign_in"
SESSION_COOKIE_AGE = 60 * environment.read_number("PITBOOK_IDLE_MINUTES", 60)
SESSION_EXPIRE_AT_BROWSER_CLOSE = True
AXES_HANDLER = "casino.staff.sign_in.LockOutHandler"
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_USERNAME_CALLABLE = "casino.staff.sign_in.name_tried"
AXES_LOCKOUT_CALLABLE = "casino.pit.views.sign_in.locked_out"
AXES_CLIENT_IP_CALLABLE = "casino.staff.rate_limits.address_of"
AXES_SENSITIVE_PARAMETERS = ["username", "code", "csrfmiddlewaretoken"]
AXES_ENABLE_ADMIN = False
# A floor's tablets often share one address, so locking by address would let three typos stop the casino.
AXES_LOCKOUT_PARAMETERS = ["username"]
SILENCED_SYSTEM_CHECKS = ["axes.W006"]
OTP_TOTP_ISSUER = "Pitbook"
# Wrong codes count towards the same lock-out as wrong passwords.
OTP_TOTP_THROTTLE_FACTOR = 0
CSRF_FAILURE_VIEW = "casino.pit.forms.drafts.csrf_failure"
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = LOGOUT_REDIRECT_URL = "home"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
]

# The casino's own zone is in the database. Python and SQL work in UTC.
TIME_ZONE = "UTC"
USE_TZ = True
environment.use_newest_zone_data()
LANGUAGE_CODE = "en"

DJANGO_TABLES2_TEMPLATE = "pit/parts/list.html"

STATIC_URL = "/static/"
# Served straight from the installed packages, so that no collectstatic step exists.
WHITENOISE_USE_FINDERS = True
# File names carry no version, so a browser must ask each time, or run old scripts after an upgrade.
WHITENOISE_MAX_AGE = 0

DATA_UPLOAD_MAX_MEMORY_SIZE = 256 * 1024

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "casino.api.policies.BearerTokenAuthentication",
        "casino.api.policies.PageSessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["casino.api.policies.HasRole"],
    "DEFAULT_PARSER_CLASSES": ["casino.api.policies.StrictJsonParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "casino.api.policies.AlwaysJson",
    "DEFAULT_SCHEMA_CLASS": "casino.api.operations.PitbookSchema",
    "EXCEPTION_HANDLER": "casino.api.problems.handle_exception",
    "URL_FORMAT_OVERRIDE": None,
}

SPECTACULAR_SETTINGS = {
    "TITLE": "Pitbook",
    "VERSION": environment.version(),
    "DESCRIPTION": (
        "Play in, books balanced, hold report out. Money is a decimal string. "
        "Every POST needs an `Idempotency-Key`, and is safe to send again with the same one. "
        "Errors are RFC 9457 problems with a stable `code`."
    ),
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
    "COMPONENT_SPLIT_REQUEST": True,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
    "POSTPROCESSING_HOOKS": [],
    "SORT_OPERATIONS": False,
    "ENABLE_DJANGO_DEPLOY_CHECK": False,
}

CELERY_BROKER_URL, CELERY_BROKER_TRANSPORT, CELERY_BROKER_TRANSPORT_OPTIONS = environment.broker()
CELERY_BROKER_USE_SSL = environment.broker_tls()
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_BEAT_SCHEDULER = "casino.ops.celery_backends:FreshScheduler"
CELERY_BEAT_SCHEDULE_FILENAME = str(PITBOOK_HOME / "beat-schedule")
CELERY_BEAT_SCHEDULE = {
    "queue-due-work": {"task": "reports.queue_due_work", "schedule": 60, "options": {"expires": 55}},
    "watch-shoes": {"task": "reports.watch_shoes", "schedule": 60, "options": {"expires": 55}},
    "forget-old-answers": {"task": "staff.forget_old_answers", "schedule": 3600, "options": {"expires": 3000}},
    "forget-old-sign-ins": {"task": "staff.forget_old_sign_ins", "schedule": 3600, "options": {"expires": 3000}},
    "forget-old-uploads": {"task": "pit.forget_old_uploads", "schedule": 300, "options": {"expires": 250}},
}

EMAIL_HOST, EMAIL_PORT, EMAIL_HOST_USER, EMAIL_HOST_PASSWORD, EMAIL_USE_TLS, EMAIL_USE_SSL = environment.smtp()
EMAIL_TIMEOUT = 30
DEFAULT_FROM_EMAIL = os.environ.get("PITBOOK_MAIL_FROM") or "pitbook@localhost"
PITBOOK_PDF_FONTS = environment.read_list("PITBOOK_PDF_FONTS")

PITBOOK_JSON_LOGS = environment.read_boolean("PITBOOK_JSON_LOGS")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"own": {"()": f"casino.ops.logs.{'Json' if PITBOOK_JSON_LOGS else 'Plain'}Formatter"}},
    "filters": {"private": {"()": "casino.ops.logs.WithoutRequestData"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "own", "filters": ["private"]}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "reports": {"level": "INFO"},
        "casino.requests": {"level": "INFO" if PITBOOK_JSON_LOGS else "WARNING"},
        "django.request": {"level": "ERROR"},
    },
}
