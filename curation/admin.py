"""Django's admin, for operators: it shows every row, and can change no label, answer or payment.

Those change only through the services that keep the invariants. An operator can shut an account
out, and revoke a credential.
"""

from typing import Any

from django.apps import apps
from django.conf import settings
from django.contrib import admin
from django.contrib.auth.models import User
from django.db import models
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from curation.models import Credential

# With these, a reader could act as somebody else.
SECRET_FIELDS = {"secret_hash", "link_key", "attempt_token"}
LISTED_FIELDS = 6


class OperatorSite(admin.AdminSite):
    site_header = site_title = "Impasto for operators"

    def get_urls(self) -> list[Any]:
        """Nobody has a password."""
        return [url for url in super().get_urls() if "password" not in str(url.pattern)]

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return redirect("signed-out")


class ReadOnly(admin.ModelAdmin[Any]):
    show_full_result_count = False
    ordering = ["-pk"]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return [field.name for field in self.opts.fields if field.name not in SECRET_FIELDS]

    def get_list_display(self, request: HttpRequest) -> Any:
        # A relation is listed by its id, which takes no query.
        brief = [f for f in self.opts.fields if not isinstance(f, models.JSONField)]
        return [field.attname for field in brief if field.name not in SECRET_FIELDS][:LISTED_FIELDS]

    def has_module_permission(self, request: HttpRequest) -> bool:
        return True

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return issubclass(self.model, Credential)


class Accounts(ReadOnly):
    readonly_fields = ["username", "is_staff", "last_login", "date_joined"]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return [*self.readonly_fields, "is_active"]

    get_list_display = get_fields

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """Not an operator's, who could then not get back in."""
        return obj is None or not obj.is_staff


site = OperatorSite()
site.register(User, Accounts)
for app in settings.APPS_WITH_TABLES:
    site.register(apps.get_app_config(app).get_models(), ReadOnly)
