from django.contrib import admin
from django.urls import URLPattern, URLResolver, include, path

from casino.pit.views.console_worker import console_worker
from casino.serving import metrics, probes, views
from casino.staff.api import routes as staff_api
from reports import api as reports_api

api: list[URLPattern | URLResolver] = [
    path("schema", views.schema, name="schema"),
    path("docs", views.api_docs, name="api-docs"),
    *staff_api.routes.urls,
    path("", include("tables.api.urls")),
    *reports_api.routes.urls,
]

urlpatterns = [
    path("api/v1/", include(api)),
    path("livez", probes.livez),
    path("healthz", probes.healthz),
    path("readyz", probes.readyz),
    path("metrics", metrics.metrics),
    path("console-worker.js", console_worker, name="console-worker"),
    path("admin/", admin.site.urls),
    path("", include("casino.pit.urls")),
]

handler400 = views.bad_request
handler404 = views.not_found
handler500 = views.server_error
