import os

from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tidepool.settings")
django_application = get_wsgi_application()
get_resolver().check()  # imports every view now, so that workers share them and no first request is slow

from workplans.serving.router import Router  # noqa: E402 (its imports need Django to be set up)

application = Router(django_application)
