from django.urls import path

from workplans.web import live

urlpatterns = [
    path("live/", live.stream, name="live"),
]
