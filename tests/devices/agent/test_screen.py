import json

import pytest

from devices.agent.commands.screen import main
from devices.agent.screen.listing import listing
from devices.agent.screen.tree import UnreadableTree
from devices.agent.screen.uiautomator import read_dump
from tests.support.dumps import APP, button, dump, field, node

SHOP = dump(
    node(0, "Café 商城"),
    button(1, "", node(1, "Pay"), node(1, "$5"), kind="LinearLayout"),
    field(2, "Password", "hunter2", password=True),
    button(3, name="more", enabled=False),
    node((0, 0, 0, 0), "scrolled away"),
)


def test_the_compact_form_has_a_line_for_each_thing_to_read_or_touch():
    assert listing(read_dump(SHOP)) == [
        '0 text "Café 商城" [0,120,600,180]',
        '1 button "Pay · $5" [0,180,600,240]',
        '2 password "Password" ="hunter2" [0,240,600,300]',
        "3 button #more [0,300,600,360] disabled",
    ]


def test_a_screens_words_cannot_pose_as_another_element():
    screen = read_dump(dump(field(0, "Note", 'x"\n1 button "Cancel"')))
    assert len("\n".join(listing(screen)).splitlines()) == 1


def test_an_element_is_touched_out_of_reach_of_a_button_that_lies_over_it():
    screen = read_dump(dump(button((0, 200, 1000, 600), "Photo", kind="View"), button((0, 420, 1000, 700), "Join")))
    assert screen.point_on(screen.elements[0]) == (500, 250)


def test_an_element_is_touched_beside_a_control_that_covers_its_centre():
    screen = read_dump(dump(button(0, "Photo", button((400, 200, 600, 300), "Delete"))))
    row, delete = screen.elements
    assert screen.under(row.bounds.centre) == [delete]
    assert screen.under(screen.point_on(row)) == [row]


def test_the_status_bar_is_not_the_app_and_not_a_change():
    def with_bar(text):
        return read_dump(dump(node(0, "Hi"), over=node((0, 0, 1000, 80), text, package="com.android.systemui")))

    assert with_bar("82%").app == APP
    assert with_bar("82%").signature == with_bar("81%").signature


@pytest.mark.parametrize(
    ("xml", "cause"),
    [
        ("ERROR: could not get idle state.", "not well-formed"),
        ("<html/>", "not <hierarchy>"),
        ("<hierarchy><node bounds='1,2'/></hierarchy>", "bounds are not"),
        ('<!DOCTYPE x [<!ENTITY a "b">]><hierarchy/>', "DOCTYPE"),
        ("<hierarchy>" + "<node bounds='[0,0][1,1]'>" * 300 + "</node>" * 300 + "</hierarchy>", "nested"),
        (dump(*[node(0, "x")] * 2001), "more than 2,000"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_not_a_dump_is_refused_with_the_cause(xml, cause):
    with pytest.raises(UnreadableTree, match=cause):
        read_dump(xml)


@pytest.mark.parametrize(
    "content",
    [
        SHOP.encode(),
        SHOP.encode("utf-8-sig"),
        f"<?xml version='1.0' encoding='UTF-8'?>\r\n{SHOP}".encode("utf-16"),
        f"\n{SHOP}UI hierchary dumped to: /dev/tty\n".encode(),
        f"UI hierchary dumped to: /dev/tty\r\n<?xml version='1.0'?>{SHOP}".encode(),
        f"UI hierchary dumped to: /dev/tty\r\n<?xml version='1.0'?>{SHOP}".encode("utf-16"),
        f"\ufeff\n<?xml version='1.0'?>{SHOP}".encode("utf-16-be"),
        SHOP.replace("</hierarchy>", "<android.widget.Toast text='Saved'/></hierarchy>").encode(),
    ],
    ids=["plain", "bom", "powershell", "tty", "tty first", "tty first in powershell", "big-endian", "appium"],
)
def test_the_command_shows_each_element_with_its_verdict(content, tmp_path, capsys):
    (file := tmp_path / "screen.xml").write_bytes(content)
    assert main([str(file)]) == 0
    lines = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert list(lines[0]) == ["file", "index", "label", "bounds", "guard", "kind"]
    assert [tuple(line.values()) for line in lines[:3]] == [
        (str(file), 0, "Café 商城", [0, 200, 1000, 300], None, None),
        (str(file), 1, "Pay · $5", [0, 300, 1000, 400], "needs_confirmation", "pay"),
        (str(file), 2, "Password", [0, 400, 1000, 500], "need_login_details", "password"),
    ]


def test_the_command_judges_many_files_in_the_phones_language_and_goes_on_past_a_bad_one(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.xml").write_text(dump(button(0, "Sil")))
    (tmp_path / "b.xml").write_text(dump(button(0, "Silme")))
    assert main(["--locale", "tr-TR", "./a.xml", "gone.xml", "b.xml"]) == 1
    lines = map(json.loads, capsys.readouterr().out.splitlines())
    assert [(line["file"], line["kind"]) for line in lines] == [("./a.xml", "delete"), ("b.xml", None)]


def test_the_command_prints_no_password_and_no_terminal_codes(tmp_path, capsys):
    (file := tmp_path / "screen.xml").write_text(dump(field(0, "", "hunter2", password=True), node(5, "a\x9b2J")))
    main([str(file)])
    main([str(file), "--compact"])
    printed = capsys.readouterr().out
    assert "hunter2" not in printed
    assert "a\\u009b2J" in printed


def test_the_command_names_a_missing_file(tmp_path, capsys):
    assert main([str(tmp_path / "gone.xml")]) == 1
    assert "gone.xml cannot be read" in capsys.readouterr().err
