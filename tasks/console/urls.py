from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from tasks.console import account

app_name = "console"
urlpatterns = [
    path("login/", LoginView.as_view(template_name="console/login.html"), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("password/", account.ChangePassword.as_view(), name="password"),
    path("keys/", account.keys, name="keys"),
    path("keys/<int:key_id>/revoke/", account.revoke_key, name="revoke_key"),
]
