"""Members have no passwords: they sign in by one-time link, and programs by token."""

import hashlib
import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.utils import timezone

from common.errors import Refusal
from curation.common.addresses import site_url
from curation.models import ApiToken, Credential, SignInLink
from datasets.projects import lifecycle

LINK_LIFETIME = timedelta(days=1)


def issue(kind: type[Credential], **fields: object) -> str:
    """Stores a new one, and returns its secret."""
    secret = secrets.token_urlsafe(32)
    kind(secret_hash=hash_secret(secret), **fields).save()
    return secret


def hash_secret(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def require_account(username: str) -> User:
    """One that a link or token would let in."""
    is_operator = username == lifecycle.OPERATOR_NAME
    user = lifecycle.operator() if is_operator else User.objects.filter(username=username).first()
    if user is None:
        raise Refusal(
            f"There is no member “{username}”. `impasto link USER --project PROJECT` makes one."
        )
    if not user.is_active:
        raise Refusal(f"The account “{username}” was deactivated, in the admin.")
    return user


def make_link(user: User, *, landing: str = "/", site: str = "") -> str:
    secret = issue(SignInLink, user=user, landing=landing)
    # Spelt out, since `reverse` would have a command import every view.
    return f"{site or site_url()}/sign-in/{secret}"


def redeem_link(secret: str) -> SignInLink | None:
    fresh = SignInLink.objects.filter(
        secret_hash=hash_secret(secret), created_at__gt=timezone.now() - LINK_LIFETIME
    )
    link = fresh.filter(user__is_active=True).select_related("user").first()
    # Whoever deletes the row has used the link.
    return link if link and fresh.delete()[0] else None


def make_token(user: User, name: str) -> str:
    return issue(ApiToken, user=user, name=name)


def user_for_token(secret: str) -> User | None:
    live = ApiToken.objects.filter(secret_hash=hash_secret(secret), user__is_active=True)
    if (token := live.select_related("user").first()) is None:
        return None
    # By the day, so that reading the API does not write each time.
    if token.last_used_on != (today := timezone.localdate()):
        live.update(last_used_on=today)
    return token.user
