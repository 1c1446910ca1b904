"""Those of allauth's pages that Handrail uses, under the names by which allauth finds them."""

from allauth.mfa.base import views as factors
from allauth.mfa.recovery_codes import views as recovery
from allauth.mfa.totp import views as apps
from allauth.mfa.webauthn import views as passkeys
from allauth.socialaccount.providers.openid_connect import views as provider
from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.urls import path
from django.views.decorators.http import require_POST
from django.views.generic import TemplateView

from tasks.signin import pages, sso
from tasks.signin.proof import changes_sign_in

_confirmed = login_required(TemplateView.as_view(template_name="signin/confirmed.html"))

urlpatterns = [
    path("login/", pages.LogIn.as_view(), name="account_login"),
    path("login/second-factor/", factors.authenticate, name="mfa_authenticate"),
    path("account/", pages.WaysIn.as_view(), name="mfa_index"),
    path("account/", pages.WaysIn.as_view(), name="mfa_list_webauthn"),
    path("account/confirm/", factors.reauthenticate, name="mfa_reauthenticate"),
    path("account/confirm-by-passkey/", passkeys.reauthenticate_webauthn, name="mfa_reauthenticate_webauthn"),
    path("account/confirmed/", _confirmed, name="second_factor_confirmed"),
    path("account/app/add/", changes_sign_in(apps.activate_totp), name="mfa_activate_totp"),
    path("account/app/remove/", require_POST(changes_sign_in(apps.deactivate_totp)), name="mfa_deactivate_totp"),
    path("account/passkeys/add/", changes_sign_in(passkeys.add_webauthn), name="mfa_add_webauthn"),
    path(
        "account/passkeys/<int:pk>/remove/",
        require_POST(changes_sign_in(passkeys.remove_webauthn)),
        name="mfa_remove_webauthn",
    ),
    path("account/codes/", changes_sign_in(pages.RecoveryCodes.as_view()), name="mfa_view_recovery_codes"),
    path(
        "account/new-codes/",
        require_POST(changes_sign_in(recovery.generate_recovery_codes)),
        name="mfa_generate_recovery_codes",
    ),
]

if settings.OIDC_ISSUER:
    _ours = {"provider_id": settings.OIDC_ISSUER}
    urlpatterns += [
        path("login/sso/", sso.start, _ours, name="openid_connect_login"),
        path("login/sso/callback/", provider.callback, _ours, name="openid_connect_callback"),
        path("account/sso/disconnect/", sso.disconnect, name="disconnect_sso"),
    ]
