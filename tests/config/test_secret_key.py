import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, call_command

from config import secret_key
from tasks import lifecycle, sealing
from tasks.notifications.models import Target

LOGIN = {"password": "plum-tractor"}


@pytest.fixture
def sealed(settings, pool, phone, reviewer):
    """A notification target, and a password on its way to the phone, both under the key "old"."""
    settings.SECRET_KEY = "old"
    secret_key.check()
    Target.objects.create(pool=pool, name="Chat", sealed_url=sealing.seal("json://127.0.0.1/hook"))
    task = phone.asking(reviewer, "need_login_details", fields=[{"name": "password", "label": "Password"}])
    lifecycle.answer_handoff(reviewer, task.pk, lifecycle.Answer(fields=LOGIN))


def test_after_one_start_with_both_keys_the_old_one_can_go(sealed, settings, phone):
    settings.SECRET_KEY = "new"
    with pytest.raises(ImproperlyConfigured, match="HANDRAIL_OLD_SECRET_KEYS"):
        secret_key.check()

    settings.SECRET_KEY_FALLBACKS = ["old"]
    secret_key.check()
    settings.SECRET_KEY_FALLBACKS = []
    secret_key.check()
    assert Target.objects.get().url == "json://127.0.0.1/hook"
    assert phone.task.continues.answer.fields == LOGIN

    settings.SECRET_KEY = "old"
    with pytest.raises(ImproperlyConfigured, match="another secret key"):
        secret_key.check()


def test_a_lost_key_costs_only_what_was_sealed_and_only_by_consent(transactional_db, sealed, settings, phone):
    settings.SECRET_KEY = "new"
    with pytest.raises(CommandError, match="to erase: 2"):
        call_command("adoptkey")
    assert Target.objects.exists()

    call_command("adoptkey", "--erase")
    secret_key.check()
    assert not Target.objects.exists()
    assert phone.task.continues.answer.fields == {}
