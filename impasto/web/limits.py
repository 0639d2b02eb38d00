"""Limits on how often people may ask and how much they may send. Each process counts its own."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.utils.deprecation import MiddlewareMixin

from common.rates import WINDOW_SECONDS, Allowance
from curation.common import sign_in
from datasets.images.pixels import MAX_FILE_BYTES
from impasto.web import Handler, refusal

SIGN_IN_PATHS = ("/sign-in/", "/join/")
PICTURE_ENDINGS = (".jpg", ".webp", ".avif")
FAILED_SIGN_INS = 10
# A classroom's tabs go on polling with their revoked links.
BAD_TOKENS = 600
MAX_UPLOAD_BYTES = MAX_FILE_BYTES + 2**20


def limit_rates(get_response: Handler) -> Handler:
    def respond(request: HttpRequest) -> HttpResponseBase:
        # One page can ask for hundreds of these.
        is_sign_in = request.path.startswith(SIGN_IN_PATHS)
        if request.path.endswith(PICTURE_ENDINGS) and not is_sign_in:
            return get_response(request)
        address = request.META.get("REMOTE_ADDR", "")
        token = request.META.get("HTTP_AUTHORIZATION", "")
        requests = Allowance(settings.IMPASTO_REQUESTS_PER_MINUTE, "requests", address, token)
        failures = (
            Allowance(FAILED_SIGN_INS, "sign-ins", address)
            if is_sign_in
            else Allowance(BAD_TOKENS, "tokens", address)
        )
        is_claim = is_sign_in or bool(token)
        if requests.is_spent or (is_claim and failures.is_spent):
            text = "There have been too many tries from your address. Wait a minute."
            return refusal(request, 429, text, retry_after=WINDOW_SECONDS)
        requests.spend()
        response = get_response(request)
        if is_claim and response.status_code in ((403, 404) if is_sign_in else (401,)):
            failures.spend()
        return response

    return respond


class LimitBodies(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> HttpResponseBase | None:
        stated = request.META.get("CONTENT_LENGTH", "")
        length = int(stated) if stated.isdecimal() else 0
        most = most_body_bytes(request) if length > settings.DATA_UPLOAD_MAX_MEMORY_SIZE else length
        return too_long(request, most) if length > most else None


def most_body_bytes(request: HttpRequest) -> int:
    """The server also asks, before it takes a long body in."""
    is_upload = request.path.endswith("/uploads") and _is_known(request)
    return MAX_UPLOAD_BYTES if is_upload else settings.DATA_UPLOAD_MAX_MEMORY_SIZE


def too_long(request: HttpRequest, most_bytes: int) -> HttpResponse:
    return refusal(request, 413, f"That is over the limit of {most_bytes // 2**20:,} MB.")


def _is_known(request: HttpRequest) -> bool:
    """By their session or their API token. The view then asks what they may do."""
    token = request.headers.get("Authorization", "").partition(" ")[2]
    return request.user.is_authenticated or bool(token and sign_in.user_for_token(token))
