def test_a_task_goes_on_after_its_question_is_answered(team):
    phone = team.phone()
    first = team.call.start(phone.id)
    phone.start(first)
    phone.ask()
    assert team.call.outcome(first)["error"]["prompt"] == "Pay 9.80 for the beans?"
    second = team.call("phone_task_message", task_id=first, text="yes")["continuation_task_id"]
    assert phone.start(second)["continues"]["answer"]["approved"] is True
    phone.finish(summary="Ordered")
    assert team.call.outcome(first, follow_handoffs=True)["result"] == {"summary": "Ordered", "data": None}
