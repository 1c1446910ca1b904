"""Adding, replacing and deleting stored logins, and remembering one from an answer."""

from collections.abc import Iterable
from uuid import UUID

from django.db import transaction
from django.db.models import F, Q, QuerySet

from devices.models import Device
from devices.protocol import LoginRequest
from devices.sites import without_port
from tasks.lifecycle.actors import Actor
from tasks.lifecycle.answers import Answer, Scope
from tasks.lifecycle.change import Change
from tasks.lifecycle.logins import trials
from tasks.lifecycle.logins.values import LoginValues, Value
from tasks.lifecycle.refusals import BadInput
from tasks.models import ActorKind, Handoff, StoredLogin


def store_login(actor: Actor, login: StoredLogin, values: LoginValues, replacing: UUID | None = None) -> StoredLogin:
    """Store a login with these values.

    `login` is unsaved, and says where it applies. One that is there already must be named to be replaced.
    """
    actor.require_operator(login.pool_id)
    with transaction.atomic():
        present = _in_place_of(login)
        if (present and present.pk) != replacing:
            raise BadInput(_in_the_way(present))
        return _save(actor, login, values, present)


def delete_login(actor: Actor, login: StoredLogin) -> None:
    actor.require_operator(login.pool_id)
    StoredLogin.objects.filter(pk=login.pk).delete()


def retry_login(actor: Actor, login: StoredLogin, failed_in: UUID | None) -> bool:
    """Use it again, unless it has failed anew since the operator looked."""
    actor.require_operator(login.pool_id)
    with transaction.atomic():
        trials.take_turns()
        unchanged = StoredLogin.objects.filter(pk=login.pk, failed_in=failed_in, failed_in__isnull=False)
        if not unchanged.update(failed_in=None, unconfirmed=False, worked_at={}, is_new=True):
            return False
        login.tries.all().delete()
        return True


def logins_for(device: Device, request: LoginRequest) -> QuerySet[StoredLogin]:
    """The logins that fit a request.

    The phone's own first. Only the first counts, since the other is likely another account.
    """
    asker = Q(site__in=[request.site, without_port(request.site)]) if request.site else Q(app=request.app)
    here = StoredLogin.objects.filter(Q(device=device) | Q(device=None), asker, pool=device.pool_id)
    return here.order_by(F("device").asc(nulls_last=True), "-site")  # one with no port is for every port


def remembering_scopes(actor: Actor, handoff: Handoff, device: Device) -> list[Scope]:
    """For whom this person's answer to this question can be remembered."""
    request = handoff.login_request
    if request is None or all(request.wants.get(asked["name"], "code") == "code" for asked in handoff.fields):
        return []
    has_its_own = logins_for(device, request).filter(device=device).exists()
    return ["phone", "pool"] if actor.operates(device.pool_id) and not has_its_own else ["phone"]


def remember(change: Change, handoff: Handoff, answer: Answer) -> StoredLogin:
    """Store a person's answer as a login. This job is its first try."""
    if answer.remember == "pool":
        change.actor.require_operator(change.device.pool_id)
    login = _store_answer(change, handoff, answer)
    for name, part in (handoff.login_request.wants if handoff.login_request else {}).items():
        if part == "password" and name in answer.fields:
            login.tries.create(task_id=handoff.pk, name=_name_for(name, handoff), given_at=change.now)
    return login


def _name_for(field: str, handoff: Handoff) -> str:
    """The name under which a field is stored.

    A PIN is kept as one whatever its field was named, so that it does not replace the password.
    """
    request = handoff.login_request
    is_lone = request and [name for name, part in request.wants.items() if part == "password"] == [field]
    return request.box if request and request.box and is_lone else field


def _store_answer(change: Change, handoff: Handoff, answer: Answer) -> StoredLogin:
    """Store the answer in place of the login that is there, if any.

    What the answer leaves out is kept, as when only the password has changed, unless it names another account.
    """
    request, device, actor = handoff.login_request, change.device, change.actor
    wants = request.wants if request else {}
    values = LoginValues(
        [
            Value(_name_for(n, handoff), text, wants[n])
            for n, text in answer.fields.items()
            if wants.get(n, "code") != "code"
        ]
    )
    if not (request and values.fixed and actor.kind == ActorKind.USER):
        raise BadInput("There is no name or password in this answer to remember. Send it alone.")
    login = StoredLogin(
        name=(request.site or request.app)[:100],
        pool_id=device.pool_id,
        device=device if answer.remember == "phone" else None,
        app="" if request.site else request.app,
        site=request.site,
    )
    present = _in_place_of(login)
    if present is None or present.sealed is None:
        return _save(actor, login, values, present)
    held, login.name = LoginValues.unseal(present.sealed), present.name
    replaced = held.replaced_by(values)
    if any(old not in values.fixed for old in replaced) and not (present.failed_in or actor.operates(login.pool_id)):
        raise BadInput(
            f"The stored login “{present}” is in use, and only an operator may replace it. Send this without "
            "remembering it."
        )
    kept = [value for value in held.fixed if value not in replaced]
    if held.is_another_account_than(values) or not (kept or held.seed):
        return _save(actor, login, values, present)
    givers = list(present.givers.values_list("pk", flat=True))
    return _save(actor, login, LoginValues([*kept, *values.fixed], held.seed), present, givers)


def _in_place_of(login: StoredLogin) -> StoredLogin | None:
    trials.take_turns()
    same = StoredLogin.objects.filter(pool=login.pool_id, device=login.device_id, app=login.app, site=login.site)
    return same.select_for_update().first()


def _in_the_way(present: StoredLogin | None) -> str:
    if present is None:
        return "Nothing was stored: that login has been deleted. Add a new one."
    return f"Nothing was stored: “{present}”, given by {present.given_by}, is the login there now. Replace that one."


def _save(
    actor: Actor,
    login: StoredLogin,
    values: LoginValues,
    present: StoredLogin | None,
    earlier_givers: Iterable[int] = (),
) -> StoredLogin:
    if present:
        login.codes_spent_until = present.codes_spent_until
        present.delete()
    login.sealed, login.holds, login.given_by = values.seal(), values.names, actor.name
    login.is_new = True
    login.save()
    login.givers.set(filter(None, [*earlier_givers, actor.user_id]))
    return login
