"""A DRF view that inserts a hand's rows and checks nothing, with no middleware: `gunicorn benchmarks.bare_view`."""

from typing import Any

import dj_database_url
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connection, transaction
from django.urls import re_path

from benchmarks.raw import insert_hand

settings.configure(
    ALLOWED_HOSTS=["127.0.0.1"],
    DATABASES={"default": dj_database_url.config(conn_max_age=None)},
    REST_FRAMEWORK={
        "DEFAULT_AUTHENTICATION_CLASSES": [],
        "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
        "UNAUTHENTICATED_USER": None,
    },
    ROOT_URLCONF=__name__,
)
application = get_wsgi_application()

# These read the settings as they are imported.
from rest_framework.decorators import api_view  # noqa: E402
from rest_framework.response import Response  # noqa: E402


@api_view(["GET", "POST"])
def anything(request: Any) -> Response:
    if "bets" not in request.data:
        return Response({})
    with transaction.atomic(), connection.cursor() as cursor:
        return Response({"id": insert_hand(cursor, [100 * int(bet["amount"]) for bet in request.data["bets"]])}, 201)


urlpatterns = [re_path("", anything)]
