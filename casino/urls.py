from django.contrib import admin
from django.urls import URLPattern, URLResolver, include, path
from django.views.i18n import JavaScriptCatalog

from casino.api import views as api_views
from casino.ops import health_checks, metrics, views
from casino.pit.views.console_worker import console_worker
from reports import api as reports_api
from reports.calibration import api as calibration_api
from reports.months import api as months_api
from reports.patrons import api as patrons_api

api: list[URLPattern | URLResolver] = [
    path("schema", api_views.schema, name="schema"),
    path("docs", api_views.api_docs, name="api-docs"),
    *api_views.routes.urls,
    # Before the route that takes all the rest of its path for a card number.
    *patrons_api.routes.urls,
    path("", include("tables.api.urls")),
    *reports_api.routes.urls,
    *calibration_api.routes.urls,
    *months_api.routes.urls,
]

urlpatterns = [
    path("api/v1/", include(api)),
    path("livez", health_checks.livez),
    path("healthz", health_checks.healthz),
    path("readyz", health_checks.readyz),
    path("metrics", metrics.metrics),
    path("console-worker.js", console_worker, name="console-worker"),
    path("console-words.js", JavaScriptCatalog.as_view(packages=["casino.pit"]), name="console-words"),
    path("admin/", admin.site.urls),
    path("", include("casino.pit.urls")),
]

handler400 = views.bad_request
handler404 = views.not_found
handler500 = views.server_error
