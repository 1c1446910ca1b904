"""Whether a text is a plain yes or a plain no, and nothing more."""

import unicodedata

YES = {
    "yes", "y", "yeah", "yep", "yes please", "ok", "okay", "sure", "go ahead", "do it", "proceed", "approve",
    "approved", "confirm", "confirmed", "sí", "sim", "oui", "ja", "是", "是的", "好的", "确认", "はい",
}  # fmt: skip
NO = {
    "no", "n", "nope", "no thanks", "no thank you", "don't", "do not", "stop", "cancel", "decline", "declined",
    "deny", "reject", "não", "non", "nein", "不", "不要", "否", "取消", "いいえ",
}  # fmt: skip


def yes_or_no(text: str) -> bool | None:
    # A question mark stays, so "ok?" approves nothing.
    plain = unicodedata.normalize("NFKC", text).casefold().replace("’", "'").replace(",", " ")
    words = " ".join(plain.split()).rstrip(".!。 ")
    if words in YES:
        return True
    return False if words in NO else None
