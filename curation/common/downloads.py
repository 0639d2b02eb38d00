"""Responses that are files."""

import hashlib
import mimetypes
import re

from django.core.files.storage import default_storage
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.utils.http import content_disposition_header

from datasets.exporters.base import Table
from datasets.exporters.tables import write_csv
from datasets.models import Project
from datasets.storage import store

# Any other Range, such as one of several parts, gets the whole file, as RFC 9110 allows.
ONE_RANGE = re.compile(r"bytes=([0-9]{0,18})-([0-9]{0,18})")


def table_response(project: Project, table: Table) -> HttpResponse:
    disposition = content_disposition_header(True, f"{project.slug}-{table.name}.csv")
    response = HttpResponse(
        content_type="text/csv; charset=utf-8", headers={"Content-Disposition": disposition}
    )
    write_csv(table, response)
    return response


def download_response(request: HttpRequest, stored_name: str, file_name: str) -> HttpResponseBase:
    """A stored file that never changes, so that a broken download can go on where it stopped."""
    size = default_storage.size(stored_name)
    etag = f'"{hashlib.sha256(stored_name.encode()).hexdigest()[:32]}"'
    is_same_file = request.headers.get("If-Range", etag) == etag
    part = _asked_range(request.headers.get("Range", ""), size) if is_same_file else None
    if part is not None and not part:
        return HttpResponse(status=416, headers={"Content-Range": f"bytes */{size}"})

    sent = part or range(size)
    headers = {
        "Accept-Ranges": "bytes",
        "Cache-Control": "private",
        "Content-Disposition": content_disposition_header(True, file_name),
        "Content-Length": len(sent),
        "Content-Type": mimetypes.guess_type(file_name)[0] or "application/octet-stream",
        "ETag": etag,
    }
    if part:
        headers["Content-Range"] = f"bytes {part[0]}-{part[-1]}/{size}"
    blocks = () if request.method == "HEAD" else store.blocks(stored_name, part)
    return StreamingHttpResponse(blocks, status=206 if part else 200, headers=headers)


def _asked_range(header: str, size: int) -> range | None:
    """Empty if it lies beyond the file."""
    first, last = match.groups() if (match := ONE_RANGE.fullmatch(header)) else ("", "")
    if not first:
        return range(max(0, size - int(last)), size) if last else None
    if last and int(last) < int(first):
        return None
    return range(int(first), min(int(last) + 1, size) if last else size)
