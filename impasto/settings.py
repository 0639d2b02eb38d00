"""Every setting comes from the environment; docs/reference/environment.md lists them."""

import hashlib
import os
from urllib.parse import urlsplit

import django_stubs_ext

from common import model_packages
from impasto import APPS_ROOT, __version__, environment

django_stubs_ext.monkeypatch()
model_packages.guard_imports()

IMPASTO_HOME = environment.prepare_home()
IMPASTO_URL = environment.public_url()
IMPASTO_SAM_MODEL = os.environ.get("IMPASTO_SAM_MODEL") or "facebook/sam2.1-hiera-tiny"
IMPASTO_MODEL_SERVICE = environment.host_and_port("IMPASTO_MODEL_SERVICE")
IMPASTO_SEARCH_INDEX = os.environ.get("IMPASTO_SEARCH_INDEX") != "0"
IMPASTO_COCO_WEIGHTS = os.environ.get("IMPASTO_COCO_WEIGHTS", "")
IMPASTO_OBJECT_MODEL = os.environ.get("IMPASTO_OBJECT_MODEL", "")
IMPASTO_PLACE_MODEL = os.environ.get("IMPASTO_PLACE_MODEL", "")
IMPASTO_FEATURE_CACHE_GB = environment.number("IMPASTO_FEATURE_CACHE_GB", default=10)
IMPASTO_CHECKPOINT_SECONDS = environment.number("IMPASTO_CHECKPOINT_SECONDS", default=30)
IMPASTO_REQUESTS_PER_MINUTE = environment.number("IMPASTO_REQUESTS_PER_MINUTE", default=6000)
IMPASTO_IMPORT_NETWORKS = environment.networks("IMPASTO_IMPORT_NETWORKS")
IMPASTO_MET_URL = (
    os.environ.get("IMPASTO_MET_URL") or "https://collectionapi.metmuseum.org/public/collection"
)
IMPASTO_CHICAGO_URL = os.environ.get("IMPASTO_CHICAGO_URL") or "https://api.artic.edu/api/v1"
IMPASTO_CLEVELAND_URL = (
    os.environ.get("IMPASTO_CLEVELAND_URL") or "https://openaccess-api.clevelandart.org/api"
)
IMPASTO_USER_AGENT = f"Impasto/{__version__} (research dataset importer)"
REDIS_URL = environment.redis_url()

SECRET_KEY = environment.secret_key(IMPASTO_HOME)
DEBUG = os.environ.get("IMPASTO_DEBUG") == "1"
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
if IMPASTO_URL:
    ALLOWED_HOSTS.append(str(urlsplit(IMPASTO_URL).hostname))
    CSRF_TRUSTED_ORIGINS = [IMPASTO_URL]
IMPASTO_IS_BEHIND_PROXY = IMPASTO_URL.startswith("https:")
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = IMPASTO_IS_BEHIND_PROXY
# `web.proxy` writes it.
SECURE_PROXY_SSL_HEADER = ("impasto.scheme", "https")
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if IMPASTO_IS_BEHIND_PROXY else 0
# These two would have HSTS bind the other sites of a university's domain.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
# Browsers share cookies between ports, so two sites on one machine need different names.
SESSION_COOKIE_NAME = f"impasto-{hashlib.sha256(SECRET_KEY.encode()).hexdigest()[:8]}"
SESSION_COOKIE_AGE = 30 * 24 * 3600
LOGIN_URL = "signed-out"

APPS_WITH_TABLES = ("jobs", "datasets", "annotation", "ml", "curation")
INSTALLED_APPS = [
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "impasto",
    *APPS_WITH_TABLES,
]
MIDDLEWARE = [
    "impasto.web.health.Probes",
    "impasto.web.proxy.TrustTheProxy",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "impasto.web.logs.log_requests",
    "impasto.web.policy.ContentSecurityPolicy",
    "impasto.web.limits.limit_rates",
    "impasto.web.outages.Outages",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "impasto.web.limits.LimitBodies",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "impasto.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [APPS_ROOT / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
TIME_ZONE = "UTC"

DATABASES = {"default": environment.database(IMPASTO_HOME)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

CACHES = {
    "default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"},
    "rates": {
        "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
        "LOCATION": "rates",
        "OPTIONS": {"MAX_ENTRIES": 50_000},
    },
    "records": {
        "BACKEND": "django.core.cache.backends.filebased.FileBasedCache",
        "LOCATION": IMPASTO_HOME / "cache" / "records",
        "TIMEOUT": 24 * 3600,
        "OPTIONS": {"MAX_ENTRIES": 12_000},
    },
}

MEDIA_ROOT = IMPASTO_HOME / "files"
STORAGES = {
    "default": environment.storage(),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
STATIC_URL = "/static/"
STATICFILES_DIRS = [APPS_ROOT / "static"]
WHITENOISE_USE_FINDERS = True
# The settings page posts three fields for each label of the taxonomy.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 40_000
DATA_UPLOAD_MAX_MEMORY_SIZE = 8 * 2**20

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    # The schema describes the API, so OPTIONS need not.
    "DEFAULT_METADATA_CLASS": None,
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Impasto",
    "VERSION": __version__,
    "SERVE_INCLUDE_SCHEMA": False,
    "SCHEMA_PATH_PREFIX": "/api/",
    "DESCRIPTION": "Make a token on the Account page. A published project can be read without one.",
    "SWAGGER_UI_DIST": "SIDECAR",
    # With no validator, the page calls no other site.
    "SWAGGER_UI_SETTINGS": {"validatorUrl": None, "syntaxHighlight": False, "docExpansion": "none"},
    "POSTPROCESSING_HOOKS": [
        "drf_spectacular.hooks.postprocess_schema_enums",
        "impasto.web.api_schema.add_refusals",
    ],
    "ENUM_NAME_OVERRIDES": {
        "OriginEnum": "datasets.models.Origin",
        "ReviewEnum": "datasets.models.Review",
        "CampaignStateEnum": "annotation.models.Campaign.State",
        "StandingStateEnum": "annotation.models.Standing.State",
        "PaidTaskStateEnum": "annotation.models.Task.State",
        "JobStateEnum": "jobs.models.Job.State",
    },
}

IMPASTO_CELERY_APP = "impasto.celery.app"
QUEUES = ("default", "bulk", "market", "infer", "train")
if REDIS_URL:
    CELERY_BROKER_URL = REDIS_URL
    CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, object] = {
        "socket_connect_timeout": 2,
        "socket_timeout": 10,
        "max_retries": 0,
    }
else:
    CELERY_BROKER_URL = "filesystem://localhost//"
    CELERY_BROKER_TRANSPORT = "jobs.file_broker:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "data_folder_in": str(IMPASTO_HOME / "broker"),
        "data_folder_out": str(IMPASTO_HOME / "broker"),
        "polling_interval": 0.1,
    }
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_DEFAULT_QUEUE = "default"
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = CELERY_WORKER_REDIRECT_STDOUTS = False
CELERY_BEAT_SCHEDULER = "jobs.clock:Scheduler"
CELERY_BEAT_SCHEDULE = {
    task: {"task": task, "schedule": seconds, "options": {"expires": 60}}
    for task, seconds in {
        "jobs.tasks.sweep": 5,
        "annotation.tasks.sweep": 5,
        "ml.tasks.sweep": 5,
        "ml.tasks.keep_learning": 15,
        "curation.tasks.sweep": 600,
    }.items()
}

LOGS_JSON = os.environ.get("IMPASTO_LOG_FORMAT") == "json"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"},
        "json": {
            "()": "pythonjsonlogger.json.JsonFormatter",
            "fmt": "%(levelname)s %(name)s %(process)d %(message)s",
            "timestamp": True,
        },
    },
    "filters": {"without_secrets": {"()": "impasto.web.logs.WithoutSecrets"}},
    "handlers": {
        "stderr": {
            "class": "logging.StreamHandler",
            "formatter": "json" if LOGS_JSON else "plain",
            "filters": ["without_secrets"],
        }
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        # A refused request is no fault of the site, and its path may hold a worker's token.
        "django": {"level": "ERROR"},
        "impasto.requests": {"level": "INFO" if LOGS_JSON else "WARNING"},
        # The model service's calls wait their turn by design.
        "waitress.queue": {"level": "ERROR"},
        # It warns of each request that is not HTTP, and the internet sends many.
        "uvicorn.error": {"level": "ERROR"},
        # libvips warns about each odd file; the import report names the ones that matter.
        "pyvips": {"level": "ERROR"},
        # It warns at each retry of a download; our own message says what to do in the end.
        "huggingface_hub.utils._http": {"level": "ERROR"},
    },
}
