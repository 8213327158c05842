from django.conf import settings
from django.contrib import admin
from django.urls import include, path, re_path

from workplans.api.views import HealthView

urlpatterns = [
    path("api/", include("workplans.api.urls")),
    re_path(r"^healthz/?$", HealthView.as_view()),
    path("admin/", admin.site.urls),
    path("", include("workplans.web.urls")),
]
if settings.TIDEPOOL_OIDC:
    urlpatterns.append(path("sso/", include("workplans.web.sso")))
