"""One attempt at one delivery, within a time limit. No error that leaves here holds a URL."""

import logging
import queue
import threading

from cryptography.fernet import InvalidToken

from tasks.notifications import services, webhooks
from tasks.notifications.models import Delivery, Target

TIMEOUT_S = 15

# These write whole URLs into their log lines.
logging.getLogger("apprise").propagate = False
logging.getLogger("httpx2").setLevel(logging.WARNING)
logging.getLogger("urllib3").setLevel(logging.ERROR)


def send(delivery: Delivery) -> str:
    """Returns what went wrong, or "" if the endpoint took it."""
    # Socket timeouts apply to each read, so only a thread can walk away from an endpoint that trickles.
    outcome: queue.SimpleQueue[str] = queue.SimpleQueue()
    target = delivery.target
    threading.Thread(target=lambda: outcome.put(_send(target, delivery)), name="sender", daemon=True).start()
    try:
        return outcome.get(timeout=TIMEOUT_S)
    except queue.Empty:
        return f"No answer within {TIMEOUT_S} seconds."


def _send(target: Target, delivery: Delivery) -> str:
    try:
        if target.kind == Target.Kind.WEBHOOK:
            return webhooks.post(target.url, target.secret, delivery)
        return services.post(target.url, delivery)
    except InvalidToken:
        return "The target was sealed under a secret key that this server does not have. Add it again."
    except Exception as error:
        return f"Could not send it ({type(error).__name__})."
