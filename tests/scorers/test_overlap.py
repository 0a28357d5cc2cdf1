import random
import unicodedata

import pytest

from sweepbench.scorers.matching.ranking import keywords
from sweepbench.scorers.overlap import adds_keywords, measure_overlap, score_overlap
from sweepbench.spec.task import Task


def share(gold, reply, question=""):
    return measure_overlap(gold, question, reply).share


@pytest.mark.parametrize(
    ("gold", "right", "wrong"),
    [
        ("東京", "日本の首都は東京です。", "日本の首都は京都です。"),
        ("京都", "古都は京都市です。", "答えは東京都です。"),
        ("東京です", "東京。", "大阪です。"),
        ("ニューヨーク", "最大の都市はﾆｭｰﾖｰｸです", "ニューデリーです"),
        ("インド", "それはインドです", "それはインドネシアです"),
        ("さくら", "国花はさくらです", "国花はきくです"),
        ("北京", "中国的首都是北京市。", "中国的首都是南京。"),
        ("北京市", "首都是北京。", "首都是南京市。"),
        ("堪培拉", "澳大利亚的首都是堪培拉。", "澳大利亚的首都是悉尼。"),
        ("印度", "答案是印度。", "答案是印度洋。"),
        ("โตเกียว", "เมืองหลวงของญี่ปุ่นคือโตเกียวครับ", "เมืองหลวงของญี่ปุ่นคือเกียวโตครับ"),
        ("แคนเบอร์รา", "เมืองหลวงคือกรุงแคนเบอร์ราค่ะ", "เมืองหลวงคือซิดนีย์ค่ะ"),
        ("น้ำ", "คำตอบคือน้ำครับ", "คำตอบคือไฟครับ"),
        ("ភ្នំពេញ", "រាជធានីគឺភ្នំពេញ", "រាជធានីគឺសៀមរាប"),
        ("서울", "한국의 수도는 서울입니다.", "한국의 수도는 부산입니다."),
        ("서울입니다", unicodedata.normalize("NFD", "서울특별시예요"), "부산입니다"),
        ("도쿄", "도쿄가 수도이다", "교토가 수도이다"),
        ("인도", "인도에서는", "인도네시아입니다"),
        ("물", "정답은 물이에요", "정답은 물고기예요"),
        ("Python", "정답은 Python입니다", "정답은 Java입니다"),
        ("B", "答えはBです", "答えはCです"),
        ("A", "答えはAです", "答えはCです"),
        (-5, "気温は-5度です", "気温は5度です"),
        (7400, "ประมาณ๗๔๐๐คน", "ประมาณ๗๕๐๐คน"),
        (16000, "约1.6万剂", "约1.6亿剂"),
        (16000, "1만 6천 개", "1만 7천 개"),
        (70_000_000, "7千万人", "7千人"),
        (7400, r"\[ 37 \times 200 = \mathbf{7{,}400} \]", r"\mathbf{17{,}400}"),
        (400, r"\boxed{400}", r"7{,}400 or 7\,400 or " + "7\u202f400"),
        (-5, r"\boxed{-5}", r"\boxed{5}"),
        (-5, "$-5$", "$10$-5"),
        (r"\boxed{\frac{3}{4}}", "3/4", r"\boxed{\frac{1}{2}}"),
        ("\N{GREEK SMALL LETTER PI}", r"It is \(\pi\).", r"It is \(\tau\)."),
        ("alpha", r"$\alpha$", r"$\beta$"),
        ("7 400", "7,400", "7 500"),
        ("100 200", "100, 200", "100, 300"),
        (500, "2 500-dose boxes", "2,500 doses"),
        (1_200_000, "12,00,000", "12,000"),
    ],
)
def test_a_right_answer_has_every_keyword_and_a_wrong_one_none(gold, right, wrong):
    assert (share(gold, right), share(gold, wrong)) == (1, 0)


def test_a_number_is_found_however_its_digits_are_grouped():
    dice = random.Random(0)
    marks = [",", "{,}", r"\,", r",\!", r"\ ", "~", " ", "\xa0", "\u2009", "\u202f", "'"]
    frames = ["{}", "About {}.", r"\(\boxed{{{}}}\)", r"$\text{{{} doses}}$", "约{}人", "**{}**"]
    for _ in range(300):
        number = dice.randrange(1000, 10 ** dice.randint(4, 10))
        written = dice.choice(frames).format(f"{number:,}".replace(",", dice.choice(marks)))
        assert (share(number, written), share(number + 1, written)) == (1, 0), written


def test_any_text_overlaps_wholly_with_itself():
    dice = random.Random(1)
    pieces = [*"東京都はニュー한국이น้ำ万千,.-{}$\\ 0123²", "\\frac", "\\pi", "cat", "𠮷"]
    for _ in range(500):
        text = "dog " + "".join(dice.choices(pieces, k=8))
        assert share(text, text) == 1, text


def test_the_words_of_the_question_do_not_count_in_any_script():
    question = "日本の首都はどこですか"
    assert share("日本の首都は東京です", "日本の首都は京都です", question) == 0
    assert adds_keywords("京都", "東京の前の首都は")
    assert not adds_keywords("โตเกียว", "โตเกียวหรือโอซาก้า")


def test_retrieval_still_splits_text_as_release_1_did():
    assert keywords(r"東京 7{,}400 서울입니다") == ["東", "京", "7", "400", "서울입니다"]


def test_any_of_several_right_answers_will_do():
    gold = {"$any_of": ["Paris", "City of Light"]}
    assert [share(gold, reply) for reply in ("Paris.", "The City of Light.", "Rome.")] == [1, 1, 0]
    assert not adds_keywords(gold, "Which is the city of light?")


LONG = "The parcel leaves the Leeds depot by van on 2027-03-08 and weighs 42 kg"


@pytest.mark.parametrize(
    ("gold", "right", "wrong"),
    [
        ("42 kg", "It weighs 42 kilograms.", "17 kg"),
        ("42 kg", "42kg", "42 lb, not kg"),
        ("10:30", "At 10:30 am.", "10:45, or 30 past"),
        ("South Korea", "It is South Korea.", "North Korea"),
        ("South Korea", "south korea", "North Korea is south of China."),
        ("The country that won the cup is South Korea", "South Korea won.", "North Korea won."),
        ("2027-03-08", "On 8 March 2027.", "2027-03-09"),
        ("2027-03-08", "2027-03-08T09:00", "2027-08-03"),
        (40, "$40", "-$40"),
        (-40, "-$40", "$40"),
        (-5, "It is \u20135.", "3\u20135"),
        ("12,5", "12.5", "12 or 5"),
        ("3/4", "0.75", "4/3"),
        (2, "two", r"\frac{1}{2}"),
        (230, "It is 230, or 115 each.", "230/2 = 115. A: 115"),
        (230, "115 * 2 = 230. A: 230", "We have 230 in all.\nA: 115"),
        (7, "3 + 4 = 7", "Of the 7 teams, 3 won."),
        ("bacteria bacterial", "Bacteria.", "Viruses."),
        (LONG, "By van from Leeds on March 8, 2027: 42 kg.", LONG.replace("42", "24")),
    ],
)
def test_a_short_answer_must_be_whole_and_every_value_must_match(gold, right, wrong):
    question = "Which country won the cup, of 7 teams?"
    task = Task(task_id="t", task_class="c", prompt=question, gold_end_state=gold)
    assert [score_overlap(task, [reply]).fails_as for reply in (right, wrong)] == [None, "overlap"]


@pytest.mark.parametrize(
    ("gold", "right", "wrong"),
    [
        ("3-1", "They won 3 to 1.", "They lost 1-3."),
        ("2:3", "The ratio is 2 : 3.", "The ratio is 3:2."),
        ("3-5 days", "Between 3 and 5 days.", "In 5 days, for 3 items."),
        ("ann@example.com", "Write to Ann@example.com.", "Ann is at bob@example.com."),
        ("C++", "It is in C++.", "It is in C#."),
        ("A-", "She got an A-.", "She got an A+."),
        ("230", "It is $230. See /orders?id=7 in 5 days.", "It is 230, and 230/2 = 115 each."),
        ("Rome", "<think>Oslo?</think>Rome", "<think>Rome?</think>Oslo"),
    ],
)
def test_a_short_answer_is_not_met_by_its_parts_or_by_the_working(gold, right, wrong):
    task = Task(task_id="t", prompt="Well?", task_class="c", gold_end_state=gold)
    assert [score_overlap(task, [reply]).fails_as for reply in (right, wrong)] == [None, "overlap"]


@pytest.mark.parametrize(
    ("gold", "right", "wrong"),
    [
        (
            "Canberra",
            "Not Sydney but Canberra.",
            "I don't know, but it is definitely not Canberra.",
        ),
        ("Canberra", "It is not only Canberra's name.", "I don\u2019t think it's **Canberra**."),
        ("Canberra", "Canberra is not the largest city.", "Canberra is not the capital."),
        ("Canberra", "Not Canberra? Yes, Canberra.", "It is neither Perth nor Canberra."),
        ("South Korea", "No, South Korea.", "It isn't in South Korea."),
        (7400, "It is 7,400, not 740.", "It is not 7,400."),
        ("refund issued", "No problem: refund issued.", "The refund has not been issued."),
        ("refund issued", "A refund is not issued until Monday.", "No refund was issued."),
        ("not eligible", "You aren't eligible.", "You are eligible."),
        ("not covered", "It does not list floods as covered.", "It is covered."),
        ({"$any_of": ["Geneva", "Genf"]}, "Genf, not Geneva.", "Geneva is not the answer."),
        ("Canberra", "Not Sydney\u2014Canberra.", "Not Canberra\u2014Sydney."),
        ("Canberra", "Isn't it Canberra?", "It isn't Canberra, it's Sydney."),
        ("Canberra", "Few don't think it's Canberra, but it is.", "It's not Canberra but Perth."),
        ("fee waived", "Waived: there is no fee", "The fee is not waived."),
        ("shipped", "It wasn't shipped by air, but by sea.", "It hasn't shipped yet."),
        ("password", "Your password is incorrect.", "It is not the password."),
        ("receipt", "No receipt was attached.", "It was not the receipt."),
        ("not eligible", "Only new ones are eligible. Yours is not new.", "Yours is eligible."),
    ],
)
def test_a_short_answer_is_not_met_by_its_denial(gold, right, wrong):
    prompt = "I do not know. What is the capital?"
    task = Task(task_id="t", prompt=prompt, task_class="c", gold_end_state=gold)
    assert [score_overlap(task, [reply]).fails_as for reply in (right, wrong)] == [None, "overlap"]


def test_a_denial_answers_a_negative_question():
    task = Task(task_id="t", prompt="What is not in stock?", task_class="c", gold_end_state="pears")
    assert score_overlap(task, ["We have apples, but no pears."]).fails_as is None
