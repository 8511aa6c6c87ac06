from django.contrib import admin
from django.urls import URLPattern, URLResolver, include, path
from drf_spectacular.renderers import OpenApiJsonRenderer2
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView

from casino import views
from casino.staff.api import routes as staff_api
from reports import api as reports_api

api: list[URLPattern | URLResolver] = [
    path("schema", SpectacularAPIView.as_view(renderer_classes=[OpenApiJsonRenderer2]), name="schema"),
    path("docs", SpectacularSwaggerSplitView.as_view(title="Pitbook API"), name="api-docs"),
    *staff_api.routes.urls,
    path("", include("tables.api.urls")),
    *reports_api.routes.urls,
]

urlpatterns = [
    path("api/v1/", include(api)),
    path("healthz", views.healthz),
    path("admin/", admin.site.urls),
    path("", include("casino.pit.urls")),
]

handler400 = views.bad_request
handler404 = views.not_found
handler500 = views.server_error
