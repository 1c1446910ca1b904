from tasks import lifecycle
from tasks.lifecycle import Answer, connections


def test_a_continuation_cancelled_while_it_is_read_is_not_offered_without_its_secrets(monkeypatch, phone, caller):
    asking = phone.asking(caller, "need_login_details", "Your PIN?")
    lifecycle.answer_handoff(caller, asking.pk, Answer(fields={"pin": "4071"}))
    read = connections._live_task.first

    def read_then_cancel(device_id):
        task = read(device_id)
        lifecycle.cancel_task(caller, task.pk)
        return task

    monkeypatch.setattr(connections._live_task, "first", read_then_cancel)
    assert phone.task is None
