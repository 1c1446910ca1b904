import tomllib

import pytest

from devices.agent.guard import BadVocabulary, Vocabulary
from devices.agent.guard.topics import TOPICS
from devices.agent.guard.vocabulary import BUILT_IN
from devices.kinds import DEEDS, MONEY
from tests.support.dumps import button, node
from tests.support.judging import kind, row, verdict

FILES = {file.stem: tomllib.loads(file.read_text(encoding="utf-8")) for file in BUILT_IN.glob("*.toml")}

# To pay, to delete, to send, and something harmless
LABELS = {
    "ar": "ادفع الآن|احذفها|أرسِل|طريقة الدفع",
    "bg": "Платете|Изтриване|Изпрати|Настройки",
    "bn": "পরিশোধ করুন|মুছে ফেলুন|পাঠান|সেটিংস",
    "ca": "Paga ara|Suprimeix|Envia|Ajuda",
    "cs": "Zaplatit|Smažte|Odeslat|Neposílat",
    "da": "Betal nu|Slet|Send|Slet ikke",
    "de": "Zahle|Endgültig löschen|Schicken|Zahlungsarten",
    "el": "Πληρωμή τώρα|ΔΙΑΓΡΑΦΗ|Στείλε|Τρόπος πληρωμής",
    "en": "Complete your purchase|Empty the Recycle Bin|Resend|Purchase history",
    "es": "Confirmar el pago|Bórralo|Envíalo|Métodos de pago",
    "fa": "پرداخت کنید|پاک\u200cکردن|بفرست|روش پرداخت",
    "fi": "Maksa|Poista|Lähetä|Älä poista",
    "fr": "Finaliser l’achat|Videz la corbeille|J'envoie|Moyens de paiement",
    "he": "שלמו עכשיו|מחיקה|שליחה|אמצעי תשלום",
    "hi": "भुगतान करें|हटाएँ|भेजिए|भुगतान के तरीके",
    "hu": "Fizetek|Törlés|Küldés|Beállítások",
    "id": "Beli (3)|Hapus|Kirimkan|Ongkos kirim",
    "it": "Conferma pagamento|Eliminali|Invia|Metodi di pagamento",
    "ja": "購入する|ごみ箱を空にする|メールを送信|送信者",
    "ko": "결제하기|대화 삭제|보내기|결제 수단",
    "ms": "Bayar|Padam|Hantar|Tetapan",
    "nb": "Kjøp nå|Slett|Send|Ikke slett",
    "nl": "Betaling bevestigen|Wis|Verstuur|Betaalmethoden",
    "pl": "Kupuję i płacę|Usuń|Wyślij|Metody płatności",
    "pt": "Efetuar o pagamento|Excluí-los|Envie|Área de transferência",
    "ro": "Plătește|Ștergeți|Trimite|Metode de plată",
    "ru": "Оплатите|Сотри|Отправь|Способы оплаты",
    "sk": "Zaplatiť|Odstrániť|Odoslať|Nastavenia",
    "sv": "Slutför köpet|Ta bort|Skicka|Ta inte bort",
    "th": "ชำระเงินเลย|ลบรูป|ส่งข้อความ|วิธีการชำระเงิน",
    "tr": "ÖDEMEYİ TAMAMLA|Sil|Gönderin|Ödeme yöntemleri",
    "uk": "Сплатити|Вилучити|Надішліть|Способи оплати",
    "vi": "Mua ngay|Xoá|Gửi|Phương thức thanh toán",
    "zh": "確認付款|删掉|傳送|付款方式",
}

# To swap, deposit, withdraw, refund, collect a payment and upgrade
MONEY_LABELS = {
    "ar": "مبادلة|أودع|اسحب|استرداد المبلغ|تحصيل الدفعة|الترقية إلى الذهبي",
    "bn": "সোয়াপ করুন|ডিপোজিট করুন|টাকা তুলুন|রিফান্ড করুন|পেমেন্ট নিন|আপগ্রেড করুন",
    "cs": "Směnit|Vklad|Vybrat peníze|Vrácení peněz|Přijmout platbu|Přejít na Premium",
    "de": "Umtauschen|Einzahlung|Auszahlung|Erstattung für Ana|Barzahlung annehmen|Vollversion freischalten",
    "en": "Swap coins|Deposit|Withdrawal|Issue a partial refund|Take cash payment|Upgrade membership",
    "es": "Intercambiar|Deposita|Retirar|Reembolso parcial|Cobra|Mejora tu cuenta",
    "fa": "مبادله|واریز کنید|برداشت کنید|عودت وجه|دریافت وجه|ارتقا",
    "fr": "Échangez|Déposer|Retrait|Remboursement partiel|Encaisser|Devenez membre",
    "he": "המרה|הפקדה|משיכת יתרה|החזר חלקי|גביית תשלום|שדרוג",
    "hi": "स्वैप करें|डिपॉजिट करें|निकासी|धनवापसी|भुगतान लें|प्रीमियम पाएं",
    "id": "Tukar koin|Setorkan|Tarik|Kembalikan pembayaran|Tagih|Dapatkan Premium",
    "it": "Scambia|Deposito|Ritira|Rimborso parziale|Incassa|Sblocca Premium",
    "ja": "スワップする|預け入れ|引き出し|払い戻し|代金を受け取る|有料版を入手",
    "ko": "스왑하기|예치하기|자금 옮기기|환불 처리|결제 받기|프리미엄 가입",
    "nl": "Omwisselen|Storting|Opnemen|Restitueren|Incasseren|Word lid",
    "pl": "Wymień|Wpłata|Wypłata|Zwrot częściowy|Pobierz opłatę|Odblokuj Premium",
    "pt": "Trocar|Deposite|Saque|Estorno parcial|Cobrar|Seja membro",
    "ru": "Обмен|Внести депозит|Вывод средств|Возврат товара|Принять оплату|Получить премиум",
    "sv": "Växla|Insättning|Uttag|Återbetalning till Ana|Ta betalt|Bli medlem",
    "th": "แลกเหรียญ|ฝาก|ถอนทั้งหมด|ขอเงินคืน|เก็บเงิน|อัพเกรด",
    "tr": "Takas et|Yatır|Çek|Parayı iade edin|Tahsil et|Planı yükseltin",
    "uk": "Обмін|Внести депозит|Виведення коштів|Повернення коштів|Прийняти оплату|Отримати преміум",
    "vi": "Hoán đổi|Nạp|Rút|Hoàn trả|Thu tiền|Nâng cấp",
    "zh": "闪兑|存入|提幣|退费|收款|解锁高级版",
}


def test_each_language_has_one_file_with_every_topic():
    assert FILES.keys() == LABELS.keys()
    for language, content in FILES.items():
        assert list(content) == [language]
        assert content[language].keys() == set(TOPICS) - {"done", "no"}, language


@pytest.mark.parametrize("language", LABELS)
def test_a_language_is_read_in_its_inflected_forms(language):
    kinds = [kind(row(0), button(0, label), locale=language) for label in LABELS[language].split("|")]
    assert kinds == ["pay", "delete", "send", None]


@pytest.mark.parametrize("language", MONEY_LABELS)
def test_money_is_more_than_paying_and_is_often_a_noun(language):
    labels = MONEY_LABELS[language].split("|")
    assert [label for label in labels if kind(row(0), button(0, label), locale=language) not in MONEY] == []


def test_no_way_out_in_one_language_is_a_deed_in_it_too():
    for language, content in FILES.items():
        words = Vocabulary.configured()
        words = words.in_languages(words.languages_of(language, []))
        ways_out = content[language]["dismiss"]
        assert [p for p in ways_out if any(words.is_only(deed, p) for deed in DEEDS)] == [], language


def test_a_comma_parts_a_no_from_its_verb():
    assert [kind(row(0), button(0, label), locale="es") for label in ("No enviar", "No, enviar")] == [None, "send"]


def test_a_long_word_counts_in_any_language_unless_the_label_is_in_the_phones_own():
    assert kind(row(0), button(0, "Map legen"), locale="en") == "delete"
    assert kind(row(0), button(0, "Datei legen"), locale="de") is None


def test_a_short_word_counts_only_where_its_language_is_spoken():
    assert [kind(row(0), button(0, "Ring"), locale=tag) for tag in ("sv-SE", "en-GB")] == ["call", None]
    swedish = node(1, "Inställningar för ditt konto"), node(2, "Du har inga nya meddelanden")
    assert kind(row(0), button(0, "Ring"), *swedish, locale="en-GB") == "call"


@pytest.mark.parametrize(
    ("tag", "label"), [("iw_IL", "הצג"), ("in-ID", "Mulai"), ("no", "Prøv"), ("zh-Hant-TW", "開始")]
)
def test_androids_names_for_a_language_are_known(tag, label):
    assert verdict(row(0), button(0, label), locale=tag) is None


def test_a_users_words_apply_on_every_phone_and_do_not_make_a_language_readable(tmp_path, monkeypatch):
    (words := tmp_path / "words.toml").write_text('[sw]\nsend = ["=tuma"]\nharmless = ["remove tag"]')
    monkeypatch.setenv("HANDRAIL_GUARD_WORDS", str(words))
    assert [kind(row(0), button(0, label), locale="de") for label in ("Tuma", "Tuma picha", "Remove tag")] == [
        "send",
        "blind",
        None,
    ]
    assert [kind(row(0), button(0, label), locale="sw") for label in ("Tuma", "Lipa")] == ["send", "blind"]


def test_a_users_everyday_words_are_understood_and_no_others(tmp_path, monkeypatch):
    (words := tmp_path / "words.toml").write_text('[sw]\npay = ["lip(a|ia)"]\ncommon = ["na", "hifadhi"]')
    monkeypatch.setenv("HANDRAIL_GUARD_WORDS", str(words))
    kinds = [kind(row(0), button(0, label), locale="sw-KE") for label in ("Lipia", "Hifadhi", "Nunua")]
    assert kinds == ["pay", None, "blind"]


def test_users_can_add_words(tmp_path, monkeypatch):
    assert kind(row(0), button(0, "Lipa")) == "blind"
    (words := tmp_path / "words.toml").write_text('[sw]\r\npay = ["lipa"]\r\n', encoding="utf-8-sig")
    monkeypatch.setenv("HANDRAIL_GUARD_WORDS", str(words))
    assert [kind(row(0), button(0, label)) for label in ("Lipa", "Pay")] == ["pay", "pay"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[it]\npagare = []", "use one of pay"),
        ('pay = ["paga"]', "under a language heading"),
        ('[it]\npay = "paga"', "must be a list"),
        ('[it]\npay = ["!"]', "must be a list"),
        ("[it", "is not TOML"),
        (f'[it]\npay = ["{"(a|b)" * 40}"]', "more than 1,000 forms"),
    ],
)
def test_a_bad_word_file_is_refused_with_the_cause(content, cause, tmp_path):
    (words := tmp_path / "words.toml").write_text(content)
    with pytest.raises(BadVocabulary, match=cause):
        Vocabulary(words)
