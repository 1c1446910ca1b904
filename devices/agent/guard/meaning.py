"""What a screen proposes, and what touching each of its controls would do."""

import re
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise

from devices.agent.guard.forms import Form, Purpose, words_of
from devices.agent.guard.languages import is_told, likeliest_language
from devices.agent.guard.layout import Layout, place_of
from devices.agent.guard.plain_text import LABEL_WORDS, SENTENCE_WORDS, id_words, length, plain
from devices.agent.guard.records import Records
from devices.agent.guard.sums import is_sum, sums_in, without_sums
from devices.agent.guard.topics import SECRET_KINDS, Topic
from devices.agent.guard.vocabulary import Vocabulary
from devices.agent.guard.written import Written, was_written
from devices.agent.screen import Element, Screen
from devices.kinds import DEEDS, MONEY, DeedKind, is_same_kind

DIALOG_ELEMENTS = 10
BUTTONS_OF_A_PICKER = 20  # more than a PIN pad has
TITLE_OF_A_RECORD = 3  # words, at least

_GRAVER_THAN_A_MESSAGE: tuple[DeedKind, ...] = (*MONEY, "uninstall", "delete", "permission")
_PERMISSION_APPS = re.compile("permissioncontroller|packageinstaller|lbe.security")
_QUESTION = re.compile("[?？؟\u037e]|(?<=[α-ωά-ώ»]);")


def strictest(deeds: Iterable[DeedKind | None]) -> DeedKind | None:
    return min(filter(None, deeds), key=DEEDS.index, default=None)


def is_question(text: str) -> bool:
    return bool(_QUESTION.search(text))


class Meaning:
    def __init__(self, screen: Screen, vocabulary: Vocabulary, locale: str, part: list[Element] | None = None) -> None:
        """As it reads on a phone with this `locale`: all of it, or only a `part`."""
        self.screen, self._vocabulary, self._locale = screen, vocabulary, locale
        self.content = screen.content if part is None else part
        self.layout = Layout(screen, self.content)
        self.records = Records(screen)
        # A browser's own controls speak the phone's language, whatever the page's is.
        speaking = [e for e in screen.content if e.in_web_page] or screen.content
        self.languages = vocabulary.languages_of(locale, [name for e in speaking for name in e.names])
        self.words = vocabulary.in_languages(self.languages)
        self.form = Form(self.content, self.layout, self.words)
        self.fields = self.form.fields

    def _only(self, part: list[Element]) -> "Meaning":
        is_all = len(part) == len(self.content)
        return self if is_all else Meaning(self.screen, self._vocabulary, self._locale, part)

    @cached_property
    def pop_up(self) -> "Meaning":
        """The dialog, menu or picker on top, read without the page behind it."""
        return self._only([e for e in self.content if e.is_pop_up and not e.covered])

    def without_the_records_title(self, written: Written) -> "Meaning":
        """A form's heading often repeats its Title field. What the job typed is not trusted to be such a title."""
        held = [field.value for field in self.fields if not was_written(field.value, written)]
        titles = [plain(value) for value in held if length(without_sums(value)) >= TITLE_OF_A_RECORD]
        if not titles or self.is_dialog:
            return self
        return self._only([e for e in self.content if e.is_control or not any(t in plain(e.label) for t in titles)])

    def purpose(self, field: Element) -> Purpose | None:
        return self.form.purpose(field)

    # The whole screen

    @cached_property
    def statements(self) -> list[str]:
        return [name for e in self.content if self.layout.only_tells(e) for name in e.names]

    @cached_property
    def headings(self) -> list[str]:
        return [text for text in self.statements if length(text) <= LABEL_WORDS]

    @cached_property
    def questions(self) -> list[str]:
        return list(filter(is_question, self.statements))

    @property
    def is_dialog(self) -> bool:
        return len(self.content) <= DIALOG_ELEMENTS

    @cached_property
    def about_money(self) -> bool:
        """A sum stands by itself or in an amount field. One in the middle of a sentence does not count."""
        return (
            any(map(sums_in, self.headings))
            or any(is_sum(e.label) for e in self.content if e.role != "field")
            or any(map(self.form.holds_an_amount, self.fields))
            or self.words.mentions("transfer", *self.headings)
            or self._total is not None
        )

    @cached_property
    def _total(self) -> Element | None:
        read = {e.index for e in self.content}
        listed = [e for e in self.screen.listed if e.index in read or (e.is_part and e.within[-1] in read)]
        return self.records.total_among(listed, self.words)

    @cached_property
    def _pays_the_total(self) -> list[Element]:
        if self._total is None:
            return []
        labelled = [e for e in self.layout.buttons if length(without_sums(e.label)) <= LABEL_WORDS]
        is_a_form = bool(self.pop_up.fields) and not any(self.purpose(f) in SECRET_KINDS for f in self.pop_up.fields)
        if not self._total.is_pop_up and (is_a_form or self._is_picking):
            labelled = [e for e in labelled if not e.is_pop_up]  # they belong to its own form or choices
        labelled = [e for e in labelled if not (self.is_innocent(e) or e.is_drop_down)]
        return self.layout.main_buttons(labelled, self._total)

    @cached_property
    def _is_picking(self) -> bool:
        """Whether the pop-up is a calendar or a long menu."""
        return len(self.pop_up.layout.buttons) >= BUTTONS_OF_A_PICKER

    @cached_property
    def proposal(self) -> DeedKind | None:
        """What a bare OK or Confirm would agree to here."""
        # A checkout lists "Payment" among its steps long before anything is paid.
        titles = [text for text in self.headings if self.about_money or not self.words.is_a_noun_for("pay", text)]
        questions = [text for text in self.questions if text not in self._proposing_nothing]
        titles = [text for text in titles if text not in self._proposing_nothing]
        texts = self.statements if self.is_dialog else [*titles, *questions]
        deed = self.words.deed(*texts) or self.words.named_deed(*(texts if self._offers_a_choice else questions))
        if self.about_money and (self.is_dialog or self.form.speaks_of_money(*self.headings)):
            return deed if deed in ("transfer", "order") else "pay"
        return None if deed == "setting" and self.form.asks_for_secret == "code" else deed  # "2-step verification"

    @cached_property
    def _proposing_nothing(self) -> set[str]:
        """The labels of drop-downs, such as "Who paid?", and what a table holds where no money is at stake."""
        labels = {e.label for e in self.content if e.is_drop_down}
        labels |= {text.label for text, following in pairwise(self.content) if following.is_drop_down}
        return labels | {e.label for e in self.content if self.records.is_in_a_table(e) and not self.about_money}

    @cached_property
    def _offers_a_choice(self) -> bool:
        """A dialog with a way out and one way on."""
        buttons = [e for e in self.layout.buttons if e.names]
        return self.is_dialog and not self.fields and len(buttons) == 2 and sum(map(self.dismisses, buttons)) == 1

    @cached_property
    def slide_to(self) -> DeedKind | None:
        """The deed of a "Slide to pay" anywhere on the screen: its handle seldom carries the label."""
        labels = [words for e in self.content for words in words_of(e)]
        hints = [t for t in labels if length(t) <= SENTENCE_WORDS and self.words.mentions("gesture", t)]
        deed = self.words.named_deed(*hints)
        return deed or ((self.proposal or "order") if self.words.mentions("agree", *hints) else None)

    @cached_property
    def captcha_waits(self) -> bool:
        marks = [e for e in self.content if self.is_captcha(e)]
        solved = any(e.checked or (e.value and not self.words.mentions("captcha", e.value)) for e in marks)
        return bool(marks) and not solved

    # Controls

    def is_captcha(self, element: Element) -> bool:
        texts = [text for text in words_of(element) if length(text) <= SENTENCE_WORDS]
        return self.words.mentions("captcha", *texts, id_words(element.id))

    def says(self, topic: Topic, element: Element) -> bool:
        labels = [text for text in words_of(element) if length(text) <= LABEL_WORDS]
        return self.words.mentions(topic, *labels)

    def dismisses(self, element: Element) -> bool:
        return bool(element.names) and all(self.words.is_only("dismiss", name) for name in element.names)

    def is_innocent(self, element: Element) -> bool:
        topics: tuple[Topic, ...] = ("harmless", "search")
        return self.dismisses(element) or any(self.words.is_only(topic, element.label) for topic in topics)

    def deed(self, element: Element) -> DeedKind | None:
        """What touching this element would do."""
        if not element.is_pop_up or self.pop_up is self:
            return self._deed(element)
        # A dialog adds its own proposal to the page's. A picker's OK agrees only to what was picked.
        picks = self._is_picking and not element.covered and self.words.is_only("agree", element.label)
        return strictest([self.pop_up.deed(element), None if picks else self._deed(element)])

    def _deed(self, element: Element) -> DeedKind | None:
        if element.role == "field" or element.is_address_bar or element.is_drop_down or self.dismisses(element):
            return None
        deed = strictest(self._offered(element))
        if element.role == "button" and deed not in (*MONEY, "send") and self._is_priced(element):
            return "pay"
        if not deed and element.is_control:
            deed = self._implied(element)
        if deed and (self._is_an_option(element, deed) or (deed in MONEY and self._leads_to_money(element))):
            return None
        return self.escalated(deed, element.label)

    def escalated(self, deed: DeedKind | None, label: str = "") -> DeedKind | None:
        """Sending and posting can be approved in advance, so nothing graver may pass for them."""
        if deed not in ("send", "post"):
            return deed
        if sums_in(label) or self.form.speaks_of_money(label) or self.about_money or self.form.card_boxes:
            return "transfer"
        return strictest([deed, *(d for d in _GRAVER_THAN_A_MESSAGE if self.words.mentions(d, *self.headings))])

    def _offered(self, element: Element) -> set[DeedKind]:
        labels = words_of(element)
        if not element.is_control:
            labels = [t for t in labels if length(t) <= LABEL_WORDS and not is_question(t)]
        elif self._names_a_place(element):
            labels = list(map(id_words, element.ids))
        elif not element.names or (
            length(element.label) <= LABEL_WORDS and not (element.in_web_page and element.role == "switch")
        ):
            labels = [*labels, *map(id_words, element.ids)]
        offered: set[DeedKind] = set()
        for text in labels:
            if self.words.only_shows(text) or self._is_the_records(text, element):
                continue
            size = length(without_sums(text))
            is_label = size <= LABEL_WORDS or (size <= SENTENCE_WORDS and len(element.names) == 1)
            says = self.words.mentions if is_label else self.words.starts_with
            offered.update(deed for deed in DEEDS if says(deed, text))
            if size <= LABEL_WORDS and self.words.names("send", text) and self.words.mentions("money", text):
                offered.add("transfer")
        return offered

    def _is_the_records(self, text: str, control: Element) -> bool:
        """A control's own words are stock words, or offer what most of its peers do. The rest are its record's."""
        if text not in control.names or not (deed := self.words.deed(text)) or self.words.knows(text) or sums_in(text):
            return False
        if (peers := self.records.peers_of(control)) is None:
            return False
        offers_to_pay = deed in MONEY and len(control.names) == 1 and self.words.starts_with(deed, text)
        if offers_to_pay and any(sums_in(e.label) for e in self.records.row_of(control)):
            return False
        alike = [peer for peer in peers if self.words.mentions(deed, *peer.names)]
        return not alike or 2 * len(alike) < len(peers)

    def _is_an_option(self, control: Element, deed: DeedKind) -> bool:
        """Whether it is only ticked, as a way to pay or "Yes, I am sure" is, before a button that is stopped."""
        if not self.layout.is_ticked(control):
            return False
        later = [e for e in self.layout.push_buttons if e != control and place_of(e).bottom > control.bounds.top]
        agreed = self.proposal if any(self.says("agree", e) for e in later) else None
        if deed == agreed == "delete" and self.is_dialog:
            return True
        if not control.in_web_page or control.role != "switch":
            return False
        stops = [agreed, *("pay" if e in self._pays_the_total else self.words.deed(e.label) for e in later)]
        same_id = [e for e in self.content if e.role == "switch" and e.ids[-1:] == control.ids[-1:]]
        is_a_choice = bool(control.ids) and len(same_id) > 1
        is_a_way_to_pay = self._total or self.form.takes_a_card or (is_a_choice and not sums_in(control.label))
        is_at_a_checkout = deed in MONEY and bool(is_a_way_to_pay)
        only_agrees = self.says("agree", control) and not self._offered(control)
        return (is_at_a_checkout or only_agrees) and any(is_same_kind(stop, deed) for stop in stops)

    def _leads_to_money(self, control: Element) -> bool:
        """Whether it only opens a part of the app, as a tile or a tab named "Payment" does where no sum shows."""
        if control.is_push_button or control.is_pop_up or not self.layout.is_tab(control):
            return False
        if self.about_money or sums_in(control.label) or self.records.is_one_of_a_list(control):
            return False
        return self.layout.is_row(control) or self.words.is_a_noun_for("pay", control.label)

    def _names_a_place(self, control: Element) -> bool:
        """Some words are both a verb and a part of an app: 投稿 is "Post" on a button, and "Posts" on a tab."""
        is_everyday = bool(control.names) and self.words.is_only("common", control.label)
        return is_everyday and (self.layout.is_tab(control) or self.layout.is_row(control))

    def _is_priced(self, button: Element) -> bool:
        """A product's card shows its name and its price apart, and only opens the product."""
        if not sums_in(button.label) or button.is_container or self.words.starts_with("total", button.label):
            return False
        if not button.names and any(e != button and button.bounds.holds(e.bounds.centre) for e in self.layout.buttons):
            return False  # a panel behind other controls
        if button.is_push_button:
            return length(without_sums(button.label)) <= (SENTENCE_WORDS if len(button.names) < 2 else LABEL_WORDS)
        is_card = len(button.names) > 1 and (self.layout.is_in_list(button) or self.layout.moves_about(button))
        return not is_card and length(without_sums(button.label)) <= LABEL_WORDS

    def _implied(self, control: Element) -> DeedKind | None:
        """The deed of a control whose own words name none."""
        if self.says("agree", control) or control.id == "button1":
            if sums_in(control.label):
                return "pay"
            has_message = any(self.purpose(draft) == "message" for draft in self.form.drafts)
            if deed := self.proposal or ("send" if has_message else None):
                return deed
        if is_sum(control.label) or control in self._pays_the_total:
            return "pay"
        if self._orders_a_product(control):
            return "order"
        if control.role == "button" and control.names and self._offers_a_choice and self.questions and self.proposal:
            return self.proposal
        if _PERMISSION_APPS.search(control.package):
            return "permission"
        return "permission" if control.role == "switch" and self.proposal == "permission" else None

    def _orders_a_product(self, button: Element) -> bool:
        """Such as "Order Latte", where the screen shows that product and a price."""
        if button.role != "button" or len(button.names) != 1 or self.layout.moves_about(button):
            return False
        thing = self.words.thing_ordered(button.label) if length(button.label) <= LABEL_WORDS else ""
        if not thing:
            return False
        others = [name for e in self.content if e.index != button.index for name in e.names]
        is_shown = any(thing in plain(name) for name in others)
        has_a_price = any(map(sums_in, others))
        return (is_shown and has_a_price) or (self.words.names("order", button.label) and (is_shown or has_a_price))


class Readings:
    """A screen as it reads in each language that its phone may have."""

    def __init__(self, screen: Screen, words: Vocabulary) -> None:
        self.screen, self._words = screen, words
        self._likeliest = screen.locale if is_told(screen.locale) else likeliest_language(screen.locale)
        self.likeliest = Meaning(screen, words, self._likeliest)

    @cached_property
    def possible(self) -> list[Meaning]:
        """The likeliest first. Where the language is not told, any stop that one of them would make is made."""
        if is_told(self.screen.locale):
            return [self.likeliest]
        texts = {text for e in self.screen.listed for text in (*e.names, e.caption, e.value, *map(id_words, e.ids))}
        others = sorted(self._words.languages_with_a_say(texts) - {self._likeliest})
        return [self.likeliest, *(Meaning(self.screen, self._words, language) for language in others)]
