import os

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from sweepbench.settings import load_env_file
from sweepbench.system.encoding import decode
from tests.support.randomized import seeded
from tests.support.spec_folder import spec_folder  # noqa: F401

PROMPTS = [
    ("cp1251", "Отмените мой заказ"),
    ("koi8-r", "Отмените мой заказ"),
    ("cp1252", "¿Dónde está mi pedido, señor?"),
    ("cp1252", "Bitte ändern Sie die Größe"),
    ("cp1252", "Refund “all” of the 5 €"),
    ("cp1250", "Proszę anulować moje zamówienie"),
    ("cp1253", "Ακυρώστε την παραγγελία μου"),
    ("cp1254", "Siparişimi iptal edin lütfen, teşekkür"),
    ("cp1255", "בטלו את ההזמנה שלי"),
    ("cp1256", "ألغوا طلبي من فضلكم"),
    ("cp874", "ยกเลิกคำสั่งซื้อของฉัน"),
    ("cp932", "注文をキャンセルしてください"),
    ("euc-jp", "注文をキャンセルしてください"),
    ("gbk", "请取消我的订单"),
    ("big5", "請取消我的訂單"),
    ("cp949", "주문을 취소해 주세요"),
]


def load_csv(folder, prompt, encoding):
    folder.write("t.csv", f'task_id,prompt,should_refuse\r\n1,"{prompt}",true\r\n'.encode(encoding))
    folder.spec(datasets=["t.csv"])
    return folder.load()


@pytest.mark.parametrize(("encoding", "prompt"), PROMPTS, ids=[p[0] for p in PROMPTS])
def test_a_short_file_reads_as_written_with_a_notice(folder, encoding, prompt):
    study = load_csv(folder, prompt, encoding)
    assert study.datasets[0].tasks[0].prompt == prompt
    [notice] = study.notices
    assert notice.startswith("t.csv:2: the file is not UTF-8")


def test_the_notice_shows_what_the_guess_gave(folder):
    [notice] = load_csv(folder, "Отмените мой заказ", "cp1251").notices
    assert "read as Windows-1251, which gives 'Отмените' here" in notice


@seeded(300)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")))
@example("")
@example("é")
@example("\x1b[31mred\x1b[0m")
@example("\x1b$B$3\x1b(B ~{<:Ky2;S{#,~} +Zm9vYmFy-")
@example('<meta charset="shift_jis"> C:\\~')
@example('<meta charset="utf-16-le">ab')
@example('<meta charset="windows-1251"> Привет')
@example("# coding: latin-1\nZoë")
@example("ID3,prompt\n1,é")
def test_utf8_is_never_misread(text):
    assert decode(text.encode()) == (text, None)


@pytest.mark.parametrize("start", ["", '<meta charset="windows-1252">'])
def test_utf8_is_recognised_by_its_last_letter(start):
    text = start + "plain words\n" * 200_000 + "é"
    assert decode(text.encode()) == (text, None)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1251"])
def test_an_env_file_is_read_the_same_way(tmp_path, monkeypatch, caplog, encoding):
    monkeypatch.setattr(os, "environ", {})
    (tmp_path / ".env").write_bytes("NOTE='Отмените мой заказ'\r\nKEY=abc\r\n".encode(encoding))
    load_env_file(tmp_path)
    assert os.environ == {"NOTE": "Отмените мой заказ", "KEY": "abc"}
    assert ("read as Windows-1251" in caplog.text) == (encoding == "cp1251")
    assert "заказ" not in caplog.text
