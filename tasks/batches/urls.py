from django.urls import path

from tasks.batches.pages import approving, batches, schedules

app_name = "batches"
urlpatterns = [
    path("batches/", batches.index, name="list"),
    path("batches/new/", batches.new, name="new"),
    path("batches/<uuid:batch_id>/", batches.detail, name="detail"),
    path("batches/<uuid:batch_id>/rows/<int:number>/", batches.row, name="row"),
    path("batches/<uuid:batch_id>/results.csv", batches.as_csv, name="download"),
    path("batches/<uuid:batch_id>/results.xlsx", batches.as_workbook, name="download_workbook"),
    path("batches/<uuid:batch_id>/retry/", batches.retry, name="retry"),
    path("batches/<uuid:batch_id>/accept-offer/", batches.accept_offer, name="accept_offer"),
    path("batches/<uuid:batch_id>/start/", batches.start, name="start"),
    path("handoffs/<uuid:task_id>/approve-the-rest/", approving.the_rest, name="approve_the_rest"),
    path("batches/<uuid:batch_id>/<slug:verb>/", batches.control, name="control"),
    path("schedules/", schedules.index, name="schedules"),
    path("schedules/new/", schedules.edit, name="new_schedule"),
    path("schedules/next-runs/", schedules.next_runs, name="next_runs"),
    path("schedules/<uuid:schedule_id>/", schedules.detail, name="schedule"),
    path("schedules/<uuid:schedule_id>/edit/", schedules.edit, name="edit_schedule"),
    path("schedules/<uuid:schedule_id>/<slug:verb>/", schedules.control, name="control_schedule"),
]
