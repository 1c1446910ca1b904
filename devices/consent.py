"""What an answer means: which kind it is, decided once where it is given, and which earlier no it overturns."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Literal

from devices.kinds import UNKNOWN, is_same_kind
from devices.protocol import Answer, AnswerKind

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

SECRET_ANSWERS = ("need_login", "need_login_details", "captcha")  # the questions whose answer's text is a secret

LOGIN = "login"  # what a question is about, if its answer is a secret


def decide(
    control_type: str,
    step_kind: str | None = None,
    *,
    text: str | None = None,
    approved: bool | None = None,
    fields: Mapping[str, str] | None = None,
    kind: AnswerKind | None = None,
) -> Answer:
    """Turn what a person gave into an answer of one kind. Pass `kind` if a button has said which."""
    words, is_secret = (text or "").strip(), control_type in SECRET_ANSWERS
    if kind is None:
        if approved is False:
            kind = "decline"
        elif approved and not (is_secret and words):
            kind = "approve"
        else:
            kind = kind_of_text(words, control_type, step_kind) if words else "fields"
    if not words or (kind in ("approve", "decline", "by_hand") and (is_secret or _only_repeats(words, kind))):
        text = None
    elif not is_secret:  # a secret is typed exactly as it was given
        text = words
    return Answer(kind=kind, text=text, fields=dict(fields or {}))


def _only_repeats(note: str, verdict: AnswerKind) -> bool:
    meanings = {acknowledgement(note), _kind_of_verdict(note, None)}
    return not meanings.isdisjoint(["decline"] if verdict == "decline" else ["approve", "by_hand"])


def subject_of(control_type: str, step_kind: str | None) -> str | None:
    """What a yes or no is about: the stopped step's kind, `LOGIN`, or None for the planner's own question."""
    return LOGIN if control_type in SECRET_ANSWERS else step_kind


def is_a_yes(control_type: str, kind: AnswerKind) -> bool:
    """Whether the answer lets the job go on with what it asked about."""
    if control_type in SECRET_ANSWERS:
        return kind != "decline"
    return control_type == "needs_confirmation" and kind in ("approve", "by_hand")


def overturns(yes: str | None, no: str | None) -> bool:
    """Whether a yes about one subject lifts a no about another. Only a yes to a step lifts a no to a step."""
    if yes in (None, LOGIN):
        return no in (yes, LOGIN)
    return no in (None, LOGIN) or UNKNOWN in (yes, no) or is_same_kind(yes, no)


def kind_of_text(text: str, control_type: str, step_kind: str | None = None) -> AnswerKind:
    if control_type == "needs_confirmation":
        return _kind_of_verdict(text, step_kind)
    if control_type == "message_user":
        return "text"
    if control_type == "need_login":
        return acknowledgement(text) or "text"
    return exact_acknowledgement(text) or "text"


def exact_acknowledgement(text: str) -> Acknowledgement | None:
    """Read only “done” and “no”, where a value was asked for. Any other word could be that value."""
    meanings: dict[str, Acknowledgement] = {"done": "by_hand", "no": "decline"}
    return meanings.get(text.strip().casefold().removesuffix("."))


def acknowledgement(text: str) -> Acknowledgement | None:
    """Read done or no, from a person who was asked to do something on the phone. None if they say more."""
    if not _is_prose(text):
        return None
    if _says(_unaccented(_plain(text)), _UNACCENTED_DONE):
        return "by_hand"
    return "decline" if _says(_unaccented(_plain(text)), _UNACCENTED_NO) else None


def _is_prose(text: str) -> bool:
    """Whether it reads as words: "Done!" does, but "#done$" and "done.done" are passwords."""
    words = re.sub(r"[.!。！]\Z", "", text.strip())
    return all(c in " ,，、'’·" or unicodedata.category(c)[0] in "LMN" for c in words)


def _plain(text: str) -> str:
    # A question mark stays, so "ok?" approves nothing.
    folded = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    return " ".join(re.sub(r"[,.!。、]", " ", folded).split())


def _unaccented(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", text) if c != "'" and not unicodedata.combining(c))


_UNACCENTED_DONE, _UNACCENTED_NO = _unaccented(f"{DONE}|{YES}"), _unaccented(NO)


def _kind_of_verdict(text: str, step_kind: str | None) -> AnswerKind:
    words = _plain(text)
    verbs = f"{DOING}|{REMOVING}"
    if step_kind:
        verbs = REMOVING if step_kind in ("delete", "uninstall") else DOING
    deed = rf"(?:and )?(?:{verbs})(?: it)?(?: now)?"
    if _says(words, YES, deed):
        return "approve"
    if _says(_unaccented(words), _UNACCENTED_NO, rf"(?:dont|do not) (?:do it|{deed})", "cancel it"):
        return "decline"
    return "by_hand" if words == "done" else "text"  # "ready" does not say that the step was taken


def _says(words: str, verdict: str, *elaborations: str) -> bool:
    """Whether the words start with the verdict, and all that follows agrees with it."""
    if len(words) > 80:  # nothing plain is longer, and the pattern backtracks
        return False
    more = "|".join([verdict, COURTESIES, *elaborations])
    return bool(re.fullmatch(rf"(?:please )?(?:{verdict})(?: (?:{more}))*", words))
