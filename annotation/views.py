"""The worker's page and its images. Both go by the token in the address and set no cookie."""

from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from annotation import tokens
from annotation.stages import STAGES
from datasets.files import derivative_response


@require_safe
@never_cache
def work(request: HttpRequest, token: str) -> HttpResponse:
    worker = tokens.worker_for(token)
    if worker is None:
        return render(request, "work/dead_link.html", status=403)
    context = {"worker": worker, "token": token, "stage_names": list(STAGES)}
    return render(request, "work/work.html", context)


@require_safe
def media(request: HttpRequest, token: str, position: str, name: str) -> FileResponse:
    image = tokens.image_for(token, int(position))
    if image is None:
        raise Http404
    return derivative_response(image.sha256, name)
