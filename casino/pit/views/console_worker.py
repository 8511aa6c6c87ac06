"""The console's service worker."""

from pathlib import Path

from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

_SCRIPT = Path(__file__).parents[1] / "static/pit/console_worker.js"


@require_safe
@never_cache
def console_worker(request: HttpRequest) -> HttpResponse:
    """Serve the script from the root, because a worker under /static/ could control only the pages there."""
    return HttpResponse(_SCRIPT.read_bytes(), content_type="text/javascript; charset=utf-8")
