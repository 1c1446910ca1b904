from django.contrib import admin
from django.urls import include, path

urlpatterns = [
    path("v1/", include("tasks.urls")),
    path("admin/", admin.site.urls),
    path("", include("tasks.oauth.urls")),
    path("", include("tasks.batches.urls")),
    path("", include("tasks.console.urls")),
]
