from tasks import lifecycle

BOTH = {"email": "identity", "password": "password"}
CODE = {"code": "code"}


def ask(phone, wants=BOTH, app="sim.bank", site="", control_type="need_login_details", **more):
    """The phone's running task asks. Returns the answer that it is given at once, if any, and takes it up."""
    fields = [{"name": name} for name in wants]
    phone.asked = phone.task.task_id
    phone.ask(control_type, "Log in?", fields=fields, login={"app": app, "site": site, "wants": wants, **more})
    return phone.task and phone.start().continues.answer


def ask_in_a_new_job(phone, caller, *args, **question):
    phone.running(caller)
    return ask(phone, *args, **question)


def question(phone):
    return lifecycle.read_task(lifecycle.SYSTEM, phone.asked).handoff


def type_and_ask(phone, *args, **question):
    phone.step()
    return ask(phone, *args, **question)
