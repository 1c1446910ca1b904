from django.urls import include, path

from tasks.routines.pages import changing, editing, files, lessons, saving, showing, starting

_of_a_lesson = [
    path("", lessons.lesson, name="lesson"),
    path("click/", lessons.click, name="click"),
    path("drop-result/", lessons.drop_result, name="drop_result"),
    path("stop/", lessons.stop, name="stop_lesson"),
    path("stopped/", lessons.over, name="lesson_over"),
    path("step/<slug:name>/", lessons.move, name="move"),
    path("meaning/<int:place>/", lessons.correct, name="meaning"),
]
_of_a_version = [
    path("", showing.detail, name="version"),
    path("try/", starting.try_once, name="try"),
    path("export.py", files.export, name="export"),
    path("edit/", editing.edit, name="edit"),
    path("changes/", showing.changes, name="changes"),
    path("go-back/", editing.go_back, name="go_back"),
]

app_name = "routines"
urlpatterns = [
    path("", showing.index, name="list"),
    path("import/", files.import_file, name="import"),
    path("write/", editing.write, name="write"),
    path("check/", editing.check, name="check"),
    path("manual/", editing.show_manual, name="manual"),
    path("rehearsals/", editing.rehearse, name="rehearse"),
    path("rehearsals/<uuid:task_id>/", editing.rehearsal, name="rehearsal"),
    path("rehearsals/<uuid:task_id>/stop/", editing.stop_rehearsal, name="stop_rehearsal"),
    path("teach/", starting.teach, name="teach"),
    path("teach/<uuid:task_id>/", include(_of_a_lesson)),
    path("save/<uuid:task_id>/", saving.save, name="save"),
    path("save/<uuid:task_id>/preview/", saving.preview, name="preview"),
    path("<uuid:routine_id>/", showing.detail, name="detail"),
    path("<uuid:routine_id>/teach/", starting.teach_another, name="teach_another"),
    path("<uuid:routine_id>/pictures/<int:picture_id>.jpg", showing.picture, name="picture"),
    path("<uuid:routine_id>/rename/", changing.rename, name="rename"),
    path("<uuid:routine_id>/retire/", changing.retire, name="retire"),
    path("<uuid:routine_id>/restore/", changing.restore, name="restore"),
    path("<uuid:routine_id>/versions/<int:number>/", include(_of_a_version)),
]
