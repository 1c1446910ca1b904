"""Where our rules differ from the toolkit's."""

from typing import Any

from django.utils.crypto import constant_time_compare
from oauth2_provider.oauth2_validators import OAuth2Validator

from devices import credentials
from tasks.oauth import tokens


class Validator(OAuth2Validator):  # type: ignore[misc]
    def _check_secret(self, provided_secret: str, stored_secret: str) -> bool:
        # Secrets are stored as keys are. A password hash here would let anyone keep a core busy.
        return constant_time_compare(provided_secret and credentials.digest(provided_secret), stored_secret)

    def validate_scopes(self, client_id: str, scopes: object, client: Any, request: Any, *args: Any) -> bool:
        """There is one scope. Clients ask for others out of habit, and get this one."""
        request.scopes = [tokens.SCOPE]
        return True

    def is_within_original_scope(self, scopes: object, refresh_token: str, request: Any, *args: Any) -> bool:
        request.scopes = [tokens.SCOPE]
        return True

    def validate_code(self, client_id: str, code: str, client: Any, request: Any, *args: Any) -> bool:
        tokens.lock(client.pk)
        return bool(super().validate_code(client_id, code, client, request, *args))

    def validate_refresh_token(self, refresh_token: str, client: Any, request: Any, *args: Any) -> bool:
        tokens.lock(client.pk)
        return bool(super().validate_refresh_token(refresh_token, client, request, *args))
