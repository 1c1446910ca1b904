"""What a token is good for, whom it stands for, and how its user takes it back."""

from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, Max, OuterRef, Q, QuerySet
from django.utils import timezone
from oauth2_provider.models import AccessToken, Application, Grant, RefreshToken

from devices import credentials
from tasks.lifecycle import Actor
from tasks.links import mcp_url
from tasks.models import ActorKind
from tasks.signin.factors import lacking_a_required_factor

ACCESS_PREFIX = "hra_"
REFRESH_PREFIX = "hrr_"
SCOPE = "phones"

# Hosted connectors refresh from several places at once, with the same token.
REUSE_WITHIN = timedelta(minutes=2)

_HELD = (Grant, RefreshToken, AccessToken)


def new_access_token(request: object) -> str:
    return credentials.generate(ACCESS_PREFIX)


def new_refresh_token(request: object) -> str:
    return credentials.generate(REFRESH_PREFIX)


def is_this_server(audience: str) -> bool:
    """Clients name the endpoint or its origin, with or without a last slash."""
    return audience.removesuffix("/").lower() in (mcp_url().lower(), settings.BASE_URL.lower())


def connection_of(secret: str) -> UUID | None:
    """What a usable access token shares with all the tokens that came from the same consent."""
    usable = AccessToken.objects.filter(token_checksum=credentials.digest(secret), expires__gt=timezone.now())
    found = usable.values_list("refresh_token__token_family", "resource").first()
    return found[0] if found and any(map(is_this_server, found[1])) else None


def connection_holder(connection: UUID) -> Actor | None:
    """An app acts as a key does: never as a person, and only in the pools that its user operates."""
    live = RefreshToken.objects.filter(token_family=connection, revoked=None, user__is_active=True)
    live = live.exclude(user__in=lacking_a_required_factor())
    if (token := live.select_related("user", "application").first()) is None:
        return None
    name = f"{token.user.username} (app {token.application.name})"
    return Actor.for_user(token.user, ActorKind.KEY, name).as_operator()


def connected_apps(user: User) -> QuerySet[Application]:
    """Each with the time at which it last `renewed` its token."""
    theirs = Application.objects.filter(accesstoken__user=user)
    apps: QuerySet[Application] = theirs.annotate(renewed=Max("accesstoken__created"))
    return apps.order_by("name", "pk")


def lock(application_id: int) -> None:
    """Grants and revocations of one app take turns, so no refresh slips past a revocation or another refresh."""
    list(Application.objects.select_for_update().filter(pk=application_id).values_list("pk"))


def just_replaced(secret: str, application_id: int) -> RefreshToken | None:
    """A refresh token that was used a moment ago, if its connection lives on."""
    successors = RefreshToken.objects.filter(token_family=OuterRef("token_family"), revoked=None)
    spent = RefreshToken.objects.filter(token_checksum=credentials.digest(secret), application=application_id)
    return spent.filter(Exists(successors), revoked__gt=timezone.now() - REUSE_WITHIN).first()


@transaction.atomic
def end_connection(secret: str, application_id: int) -> None:
    """Revoke this token of either kind, and every other that came from the same consent."""
    lock(application_id)
    checksum = credentials.digest(secret)
    named = Q(token_checksum=checksum) | Q(access_token__token_checksum=checksum)
    for token in RefreshToken.objects.filter(named, application=application_id):
        RefreshToken.revoke_family(token.token_family)


@transaction.atomic
def disconnect(user: User, application_id: int) -> None:
    lock(application_id)
    for model in _HELD:
        model.objects.filter(user=user, application=application_id).delete()


def disconnect_all(user: User) -> None:
    held = {pk for model in _HELD for pk in model.objects.filter(user=user).values_list("application", flat=True)}
    for application_id in sorted(held):
        disconnect(user, application_id)
