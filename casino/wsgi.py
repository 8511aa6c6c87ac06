"""The web application: `gunicorn casino.wsgi`."""

import os

import django
from django.core.wsgi import get_wsgi_application

from casino.ops import startup

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "casino.settings")

with startup.failing_in_one_line():
    startup.refuse_pytables()
    django.setup()
    startup.prepare_web_server()

application = get_wsgi_application()
startup.warm_up()
