"""The site's own address, for links that are printed or sent to people."""

from django.conf import settings
from django.http import HttpRequest

DEFAULT_PORT = 8000


def remember_port(port: int) -> None:
    """So that `impasto link`, run elsewhere, can name the running site."""
    (settings.IMPASTO_HOME / "port").write_text(str(port))


def site_url(request: HttpRequest | None = None) -> str:
    if settings.IMPASTO_URL:
        return settings.IMPASTO_URL
    if request:
        return f"{request.scheme}://{request.get_host()}"
    port_file = settings.IMPASTO_HOME / "port"
    return f"http://127.0.0.1:{port_file.read_text() if port_file.exists() else DEFAULT_PORT}"
