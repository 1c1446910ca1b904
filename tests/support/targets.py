from tasks import sealing
from tasks.notifications import webhooks
from tasks.notifications.models import Target


def make_target(pool, url, name="Hook", **fields):
    kind = Target.Kind.WEBHOOK if url.startswith("http") else Target.Kind.APPRISE
    sealed = {"sealed_url": sealing.seal(url), "sealed_secret": sealing.seal(webhooks.new_secret())}
    return Target.objects.create(pool=pool, name=name, kind=kind, **sealed, **fields)
