import os

from django.core.wsgi import get_wsgi_application

from casino import environment

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "casino.settings")
environment.prepare_home()
application = get_wsgi_application()
