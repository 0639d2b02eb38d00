"""Curators have no passwords: they sign in by one-time link, and programs by token."""

import hashlib
import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from curation.addresses import site_url
from curation.models import ApiToken, SignInLink

LINK_LIFETIME = timedelta(days=1)


def make_link(user: User, *, landing: str = "/") -> str:
    secret = secrets.token_urlsafe(24)
    SignInLink.objects.create(user=user, secret_hash=_hash(secret), landing=landing)
    return site_url() + reverse("sign-in", args=[secret])


def redeem_link(secret: str) -> SignInLink | None:
    fresh = SignInLink.objects.filter(
        secret_hash=_hash(secret), created_at__gt=timezone.now() - LINK_LIFETIME
    )
    link = fresh.select_related("user").first()
    # Whoever deletes the row has used the link.
    return link if link and fresh.delete()[0] else None


@transaction.atomic
def replace_token(user: User) -> str:
    revoke_token(user)
    secret = secrets.token_urlsafe(32)
    ApiToken.objects.create(user=user, secret_hash=_hash(secret))
    return secret


def revoke_token(user: User) -> None:
    ApiToken.objects.filter(user=user).delete()


def user_for_token(secret: str) -> User | None:
    token = ApiToken.objects.filter(secret_hash=_hash(secret)).select_related("user").first()
    return token.user if token else None


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
