"""The addresses of the console's pages."""

from django.contrib.auth.views import LogoutView
from django.urls import path

from tasks import lifecycle
from tasks.console import account, handoffs, history, job, logins, overview, queue, starting
from tasks.console.adding import managing
from tasks.console.adding import pages as adding
from tasks.signin import pages as signin

app_name = "console"
urlpatterns = [
    path("", queue.queue, name="queue"),
    path("handoffs/<uuid:task_id>/", handoffs.handoff, name="handoff"),
    path("handoffs/<uuid:task_id>/answer/", handoffs.answer, name="answer"),
    path("handoffs/<uuid:task_id>/dismiss/", handoffs.dismiss, name="dismiss"),
    path("tasks/", history.history, name="history"),
    path("tasks/new/", starting.start, name="start"),
    path("tasks/<uuid:task_id>/", job.page, name="task"),
    path("tasks/<uuid:task_id>/pause/", job.control, {"change": lifecycle.pause_task}, name="pause"),
    path("tasks/<uuid:task_id>/resume/", job.control, {"change": lifecycle.resume_task}, name="resume"),
    path("tasks/<uuid:task_id>/cancel/", job.cancel, name="cancel"),
    path("tasks/<uuid:task_id>/steer/", job.steer, name="steer"),
    path("overview/", overview.overview, name="overview"),
    path("phones/add/", adding.choose, name="add_phone"),
    path("phones/add/<slug:way>/<uuid:attempt>/", adding.set_up, name="set_up_phone"),
    path("phones/<uuid:device_id>/", managing.edit, name="edit_phone"),
    path("phones/<uuid:device_id>/remove/", managing.remove, name="remove_phone"),
    path("logins/", logins.index, name="stored_logins"),
    path("logins/new/", logins.add, name="add_login"),
    path("logins/<uuid:login_id>/replace/", logins.replace, name="replace_login"),
    path("logins/<uuid:login_id>/delete/", logins.delete, name="delete_login"),
    path("logins/<uuid:login_id>/retry/", logins.retry, name="retry_login"),
    path("login/", signin.LogIn.as_view(), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("password/", signin.ChangePassword.as_view(), name="password"),
    path("keys/", account.keys, name="keys"),
    path("keys/<int:key_id>/revoke/", account.revoke_key, name="revoke_key"),
]
