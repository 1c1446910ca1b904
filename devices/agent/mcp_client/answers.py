"""A person's answer, as the arguments of `phone_task_message`."""

from devices.agent.mcp_client.replies import Json
from devices.agent.mcp_client.views import FREE_ANSWER
from devices.consent import SECRET_ANSWERS, kind_of_text
from devices.protocol import Answer, ControlType

NOT_APPROVED = "This is not an approval. The person wrote: "


def as_arguments(answer: Answer, control_type: ControlType, *, text_only: bool) -> Json:
    """The tool has no `kind`, so the words are chosen to be read as the same kind again."""
    is_secret = control_type in SECRET_ANSWERS
    text, fields = answer.text or "", dict(answer.fields)
    if answer.kind == "by_hand":
        text = f"done\n{text}".strip() if control_type == "message_user" else "done"
    elif control_type == "needs_confirmation" and answer.approved is None:
        text = NOT_APPROVED + text  # or the server could find a yes where nobody gave one
    elif is_secret and text and kind_of_text(text, control_type) != "text" and not text_only:
        text, fields = "", {FREE_ANSWER.name: text} | fields  # as a field, a CAPTCHA's "done" is typed
    if control_type == "message_user" and list(fields) == [FREE_ANSWER.name] and text_only:
        text = "\n".join(filter(None, [text, fields.pop(FREE_ANSWER.name)]))
    if not text_only:
        return {"text": text or None, "approved": answer.approved, "fields": fields or None}

    lines = [text, *(f"{name}: {value}" for name, value in fields.items())]
    if answer.approved is False:
        lines.insert(0, "no")
    elif answer.approved and not (is_secret and any(lines)):  # or it would be typed with the password
        lines.insert(0, "done" if is_secret else "yes")
    return {"text": "\n".join(dict.fromkeys(filter(None, lines)))}
