"""Single sign-on by OpenID Connect.

The provider says only who someone is. A newcomer gets an account with no pool and no rights. A name or an address never
leads to an account that is there already: its owner connects it, once logged in.
"""

import logging
from typing import Any

import requests
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialAccount, SocialLogin
from allauth.socialaccount.providers.openid_connect import views
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from tasks.console import policy
from tasks.signin.proof import changes_sign_in

logger = logging.getLogger(__name__)


class Provider(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        if sociallogin.is_existing or sociallogin.state.get("process") == "connect":
            return
        name = sociallogin.user.username
        if User.objects.filter(username__iexact=name, socialaccount=None).exists():
            advice = f"If it is yours, log in with its password, and connect {settings.OIDC_NAME} under Logging in."
            raise ImmediateHttpResponse(_back(request, f"There is already an account named {name}. {advice}"))

    def populate_user(self, request: HttpRequest, sociallogin: SocialLogin, data: dict[str, Any]) -> User:
        """An admin goes by the address when giving a pool, so one that the provider has not verified is left out."""
        sociallogin.email_addresses = [each for each in sociallogin.email_addresses if each.verified]
        email = next((each.email for each in sociallogin.email_addresses), None)
        user: User = super().populate_user(
            request, sociallogin, {"username": data["username"] or email, "email": email}
        )
        return user

    def get_connect_redirect_url(self, request: HttpRequest, socialaccount: SocialAccount) -> str:
        return reverse("mfa_index")

    def on_authentication_error(
        self, request: HttpRequest, provider: object, error: object = None, exception: object = None, **details: Any
    ) -> None:
        if exception:
            logger.warning("Single sign-on failed: %r", exception)
        raise ImmediateHttpResponse(_back(request, f"Logging in with {settings.OIDC_NAME} did not finish. Try again."))


@require_POST
def start(request: HttpRequest, provider_id: str) -> HttpResponseBase:
    connects = "connect" in (request.GET.get("process"), request.POST.get("process"))
    try:
        view = changes_sign_in(views.login) if connects else views.login
        response: HttpResponseBase = view(request, provider_id=provider_id)
    except requests.RequestException as error:
        logger.warning("HANDRAIL_OIDC_ISSUER cannot be read: %s", error)
        return _back(request, f"The provider of {settings.OIDC_NAME} cannot be reached. Try again, or tell an admin.")
    return response


@require_POST
@changes_sign_in
def disconnect(request: HttpRequest) -> HttpResponse:
    assert isinstance(request.user, User)
    if not request.user.has_usable_password():
        return _back(request, "You have no password, so you could not log in any more. An admin can give you one.")
    identities_of(request.user).delete()
    messages.success(request, "Single sign-on no longer logs you in.")
    return redirect("mfa_index")


def identities_of(user: User) -> QuerySet[SocialAccount]:
    found: QuerySet[SocialAccount] = SocialAccount.objects.filter(user=user)
    return found


def allow_leaving_for_the_provider(response: HttpResponseBase) -> None:
    """For a page with a form that starts it. A provider's login page may be on another of its hosts."""
    if settings.OIDC_ISSUER:
        policy.allow_form_action(response, settings.OIDC_ISSUER)
        response.headers[policy.HEADER] += " https:"


def _back(request: HttpRequest, problem: str) -> HttpResponse:
    messages.error(request, problem)
    return redirect("mfa_index" if request.user.is_authenticated else "console:login")
