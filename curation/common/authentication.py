from typing import Any

from django.contrib.auth.models import User
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed

from curation.common import sign_in


class CuratorTokenAuthentication(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        if user := sign_in.user_for_token(key):
            return user, None
        raise AuthenticationFailed("That is not a live API token. Make one on the Account page.")


class CuratorTokenScheme(OpenApiAuthenticationExtension):
    target_class = CuratorTokenAuthentication
    name = "curatorToken"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "From the Account page."}
