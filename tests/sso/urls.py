"""The addresses of a server that has single sign-on."""

from django.urls import include, path

from tidepool import urls

urlpatterns = [*urls.urlpatterns, path("sso/", include("workplans.web.sso"))]
