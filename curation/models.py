from django.conf import settings
from django.db import models


class Credential(models.Model):
    """A secret that stands for a curator. Only its hash is stored."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    secret_hash = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self._meta.verbose_name} of {self.user}"


class SignInLink(Credential):
    landing = models.TextField(help_text="The path to open after signing in")


class ApiToken(Credential):
    pass
