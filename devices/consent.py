"""What kind of answer a person's words are. The server, the agent and a terminal read them alike."""

import re
import unicodedata
from typing import Literal

from devices.protocol import AnswerKind

# Only these approve a step. A word that is a yes in one language is often something else in another, so few are here.
YES = (
    "yes|y|yeah|yep|ok|okay|sure|go ahead|do it|proceed|approve|approved|confirm|confirmed|sí|sim|oui|ja|是|是的|好的"
    "|确认|はい"
)
# The other lists are model-written. Accents and apostrophes do not count in them.
NO = (
    "no|n|nope|don't|do not|stop|cancel|skip|decline|declined|deny|reject|i can't|i won't|never mind"
    "|não|cancelar|no puedo|cancel·la|no puc|non|annuler|annulla|non posso|nu|anulează"
    "|nein|abbrechen|nee|annuleren|nej|nei|annuller|avbryt|ei|peruuta|nem|mégse|hayır|hayir|iptal"
    "|ne|nie|zrušit|anuluj|не|нет|ні|отказ|отмена|скасувати|όχι|άκυρο"
    "|لا|إلغاء|نه|خیر|لغو"
    "|לא|ביטול"
    "|नहीं|रद्द|না|বাতিল|ไม่|ยกเลิก|không|hủy|tidak|nggak|batal"
    "|不|不行|不要|否|取消|いいえ|キャンセル|아니요|아니오|취소"
)
# With a yes, these say that a person has done what they were asked to. They approve nothing.
DONE = (
    "done|all done|it's done|i did it|finished|ready|continue|go on|unlocked|(?:i )?solved(?: it)?"
    "|(?:i |i'm |i have |i've )?(?:logged|signed) in"
    "|hecho|listo|vale|ya está|feito|pronto|fet|ja està|fait|c'est fait|terminé|fatto|finito|gata|da|am terminat"
    "|fertig|erledigt|klaar|gedaan|færdig|ferdig|färdig|klar|klart|valmis|tehty|kyllä|kész|igen|megvan"
    "|tamam|bitti|evet|yaptım|yaptim|hotovo|ano|gotowe|zrobione|tak|έγινε|έτοιμο|ναι"
    "|готово|сделано|сделал|сделала|зроблено|да|так"
    "|تم|نعم|انتهيت|انجام شد|تمام|بله"
    "|סיימתי|בוצע|כן"
    "|हो गया|हां|हाँ|ठीक है|হয়ে গেছে|হয়েছে|হ্যাঁ|เสร็จแล้ว|เรียบร้อย|ตกลง|xong|rồi|sudah|selesai|siap|beres|ya"
    "|好了|完成|已完成|已登录|已登入|完了|できました|終わりました|완료|네|했어요|됐어요"
)
# What may follow a yes without changing it. "Yes, delete it" is no yes to sending, nor the other way round.
COURTESIES = "please|thanks|thank you"
DOING = "pay|buy|order|book|place the order|send|transfer|post|publish|submit|allow|call|install"
REMOVING = "delete|remove|uninstall"

Acknowledgement = Literal["by_hand", "decline"]


def kind_of_text(text: str, control_type: str, step_kind: str | None = None) -> AnswerKind | None:
    """None leaves it to the agent, whose own word file may have more ways to say done or no."""
    if control_type == "needs_confirmation":
        return _kind_of_verdict(text, step_kind)
    if control_type == "message_user":
        return "text"
    if control_type == "need_login":
        return acknowledgement(text)
    return exact_acknowledgement(text) or "text"


def exact_acknowledgement(text: str) -> Acknowledgement | None:
    """For a person who was asked for a value. Any other word could be the password, or what the screen says."""
    word = text.strip().casefold().removesuffix(".")
    return "by_hand" if word == "done" else "decline" if word == "no" else None


def acknowledgement(text: str) -> Acknowledgement | None:
    """For a person who was asked to do something on the phone. None if they say more than done or no."""
    if not is_prose(text):
        return None
    if _says(_unaccented(_plain(text)), _unaccented(f"{DONE}|{YES}")):
        return "by_hand"
    return "decline" if _says(_unaccented(_plain(text)), _unaccented(NO)) else None


def is_prose(text: str) -> bool:
    """ "Done!" acknowledges, but "#done$" and "done.done" are passwords."""
    words = re.sub(r"[.!。！]\Z", "", text.strip())
    return all(c in " ,，、'’·" or unicodedata.category(c)[0] in "LMN" for c in words)


def _plain(text: str) -> str:
    # A question mark stays, so "ok?" approves nothing.
    folded = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    return " ".join(re.sub(r"[,.!。、]", " ", folded).split())


def _unaccented(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", text) if c != "'" and not unicodedata.combining(c))


def _kind_of_verdict(text: str, step_kind: str | None) -> AnswerKind:
    words = _plain(text)
    verbs = REMOVING if step_kind in ("delete", "uninstall") else DOING if step_kind else f"{DOING}|{REMOVING}"
    deed = rf"(?:and )?(?:{verbs})(?: it)?(?: now)?"
    if _says(words, YES, deed):
        return "approve"
    if _says(_unaccented(words), _unaccented(NO), rf"(?:dont|do not) (?:do it|{deed})", "cancel it"):
        return "decline"
    return "by_hand" if words == "done" else "text"  # "ready" does not say that the step was taken


def _says(words: str, verdict: str, *elaborations: str) -> bool:
    """The verdict comes first, and all that follows agrees with it."""
    if len(words) > 80:  # nothing plain is longer, and the pattern backtracks
        return False
    more = "|".join([verdict, COURTESIES, *elaborations])
    return bool(re.fullmatch(rf"(?:please )?(?:{verdict})(?: (?:{more}))*", words))
