from django.urls import path

from tasks.rules import pages

app_name = "rules"
urlpatterns = [
    path("", pages.index, name="list"),
    path("question/<uuid:task_id>/", pages.from_question, name="from_question"),
    path("step/<uuid:task_id>/<int:number>/", pages.from_step, name="from_step"),
    path("<int:rule_id>/remove/", pages.remove, name="remove"),
]
