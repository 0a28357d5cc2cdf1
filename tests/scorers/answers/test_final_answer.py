"""The replies here were written for these tests, and are model-labelled."""

import gzip
import json
from pathlib import Path

import pytest

from sweepbench.scorers.answers.scorer import answer_mismatch
from sweepbench.spec.task import ExpectedAnswer

GSM8K = Path(__file__).parents[4] / "shared" / "data" / "gsm8k" / "solutions-first-300.jsonl.gz"
EGGS = (
    "Ann's ducks lay 16 eggs a day. She uses 7, and sells the rest at $2. How much does she make?"
)
CAPITAL = "What is the capital of Australia?"
CHOICES = "Which is the capital of Italy?\n\nA) Oslo\nB) Rome\nC) Bern\nD) New York"


def passes(expected, reply, question="", tolerance=""):
    answer = ExpectedAnswer(value=(expected,), tolerance=tolerance)
    return answer_mismatch(answer, question, [reply]) is None


def cases(table):
    """Each row has an answer, its right forms and its wrong ones, which bars divide."""
    return [
        (expected, reply, is_right)
        for expected, *forms in table
        for is_right, replies in zip((True, False), forms, strict=True)
        for reply in replies.split(" | ")
    ]


VALUES = [
    (
        "40",
        "$40.00 | 40 dollars | forty | +40 | 40% | 4e1",
        "-$40 | $-40 | 400 | 40.5 | 40k",
    ),
    ("-40", r"-$40 | $-40 | −40 | minus 40 | $-40$ | \boxed{-40} | -\$40", "40 | $40 | 10-40"),  # noqa: RUF001
    ("-5", "\u20135 | negative five | -5 °C", "5 | 3\u20135"),
    ("12,5", "12.5 | 12,50 | 12½ | 12 1/2 | 25/2", "125 | 12 | 5 | 12,500"),
    ("1234.5", r"1,234.50 | 1.234,5 | 1 234,5 | 1'234.5 | 1{,}234.5", "1.2345 | 234.5"),
    ("1,200,000", r"1.2 million | $1.2M | 1.2 \times 10^{6} | 1.200.000 | 120万", "1.2 | 1,200"),
    ("1000", "1.000 € | 1000 ± 2", "1.000 | 1000 and a half"),
    ("refund", "a refund | Refunds", "no refund"),
    ("105", "one hundred and five | a hundred five", "one hundred | five"),
    (
        "$18",
        "18 | 18 dollars | USD 18 | 18$ | 1800 cents | $18/day",
        "€18 | 18 cents | 18%",
    ),
    ("25%", r"25 percent | 0.25 | 25 | 1/4 | $25\%$", "2.5% | 0.25% | $25"),
    ("0.25", "25% | .25 | one quarter", "0.25% | 25"),
    ("3/4", r"0.75 | 6/8 | ¾ | \frac{3}{4} | $\dfrac34$ | 75%", r"4/3 | 3 | \frac{4}{3} | -3/4"),
    ("2", r"\frac{4}{2} | two | x = 2", r"\frac{1}{2} | 2/3 | 2^3 | \sqrt{2} | 2\pi | 2 + x | 10²"),
    ("-1/2", r"-\frac{1}{2} | \frac{-1}{2} | -0.5", r"\frac{1}{2}"),
    ("10/3", r"10/3 ≈ 3.33 | 3\frac{1}{3} | 10/3, or about 3.3", "3.33 | 3"),
    (r"\frac{\sqrt{3}}{2}", r"√3/2 | sqrt(3)/2 | $\frac{\sqrt3}{2}$", r"\sqrt{3} | 3/2"),
    ("x^2+1", r"$x^{2} + 1$ | \boxed{x^2 + 1} | x² + 1", "x^2-1 | x^2+1+x | 2x^2+1"),
    ("90", r"90^\circ | 90 degrees | 90 minutes, or 1.5 hours", "9"),
    (
        "42 kg",
        r"42kg | 42 kilograms | 42,000 g | 42 | 42\,\text{kg} | **42** kg | 42 kg (92.6 lb)",
        "17 kg | 42 g | 42 lb | 42 km | 42 boxes | 42 pounds",
    ),
    ("60 km/h", "60 kilometres per hour | 60 kph | 1 km/min", "60 mph | 60 m/s"),
    ("100 °C", "100°C | 212 °F | 100 degrees Celsius | 100 degrees", "100 °F | 100 K"),
    ("90 minutes", "1.5 hours | 1 hour 30 minutes | 90 min", "90 seconds | 1 hour"),
    ("3 apples", "3 | three apples | 3 red apples", "3 oranges | 4 apples"),
    (
        "2027-03-08",
        "March 8, 2027 | 8 March 2027 | Monday, the 8th of March | 3/8/2027 | 08.03.2027 | Mar. 8",
        "2027-03-09 | 2027-08-03 | March 8, 2026 | March 2027 | 8 May 2027 | 2027",
    ),
    ("1969", "July 20, 1969 | in 1969", "1996 | July 20, 1968"),
    ("10:30", "10:30 AM | 10.30 a.m. | 10:30:00", "10:45 | 10:30 pm | 10 | 30:10"),
    ("3 PM", "15:00 | 3:00 p.m. | 3pm", "3 AM | 15:30"),
    ("2027-03-08 10:30", "10:30 am on March 8, 2027 | 2027-03-08T10:30", "March 8, 2027 at 11:30"),
    ("2003, 2005", "2003 and 2005", "2005, 2003 | 2003 | 2003, 2005, 2007"),
    ("South Korea", "south korea | SOUTH KOREA!", "North Korea | Korea | South Africa"),
    ("York", "York, England", "New York | Yorkshire | York and Leeds"),
    ("São Paulo", "Sao Paulo", "Paulo"),
    ("The Beatles", "Beatles", "The Who"),
    ("John F. Kennedy", "John F Kennedy | President John F. Kennedy", "Robert F. Kennedy"),
    ("C++", "c++", "C | C#"),
    ("Apollo 11", "Apollo-11", "Apollo 13 | Apollo 111"),
    ("東京", "東京です", "京都です | 東京ではありません"),
    ("yes", "Yes | true | Yes, no doubt", "No | yes or no | not true"),
]


@pytest.mark.sample(1)
@pytest.mark.parametrize("frame", ["{}", "The answer is {}.", "Let me see.\n\n**Answer:** {}"])
def test_answers_are_compared_as_values(frame):
    rows = cases(VALUES)
    assert [row for row in rows if passes(row[0], frame.format(row[1])) != row[2]] == []


FINDING = {
    (EGGS, "18"): (
        [
            "16 - 7 = 9 eggs are left, and 9 * 2 = $<<9*2=18>>18.\nA: 18",
            "She has 9 left.\n#### 18",
            "She makes **$18** a day.\n\nHere's why:\n- 16 - 7 = 9\n- Each brings $2",
            "$18.\n\nShe sells the 9 eggs that are left.",
            "1. **Eggs left:** 16 - 7 = **9**\n2. **Income:** 9 x $2 = **$18**\n\nHope it helps!",
            "### Step 1\n\\[ 16 - 7 = 9 \\]\n### Final answer\n\\[\n\\boxed{18}\n\\]",
            "So, Ann makes $18 a day from selling 9 eggs at $2 each.",
            "She sells 9 eggs and makes $18. Let me know if you have 2 or 3 more questions!",
            "She makes $18, since 16 - 7 = 9 eggs are sold.",
            "9 x 2 = 18 dollars.\n\nCheck:\n18 / 2 = 9 eggs\n9 + 7 = 16",
            "The answer is 20. Wait, that is wrong: 9 x 2 = 18.",
            "The answer is 18, not 20.",
            "It is not 20 but 18.",
            "She makes $18 (9 eggs at $2).",
            "The total is $18. That is $10 in the morning and $8 later.",
            '{"eggs": 9, "answer": 18, "confidence": 0.9}',
            "<answer>18</answer> I used 2 steps.",
            "She makes $18. If she sold all 16, she would make $32.",
            "She makes $18 a day, which is $126 a week.",
            "The money that she does not spend is $18.",
            "She makes $18. I am 95% sure.",
            "A: She has 9 eggs left. So she makes 9 * 2 = $18.",
            "She makes eighteen dollars from her 16 eggs.",
            "She makes $18. That is one tidy sum.",
            "| Item | Value |\n|---|---|\n| Eggs | 9 |\n| **Income** | __18__ |",
            "<think>Maybe the answer is 20.</think>\nShe makes $18.",
            "So the answer is 20?\n</think>\n\n18",
            "To find the answer: 16 - 7 = 9 eggs remain.\nShe makes $18.",
            "She makes $18. This assumes that all 9 eggs are sold.",
            "The answer is 18.\n\nIf she sold at $3 it might be $27.",
            "The answer is **$18**.\n\n**Note:** if she used 8, the answer would be $16.",
            "The answer is $18. A common wrong answer is $32.",
            "I'm not sure if I follow but she makes $18.",
            "If she sells 9 eggs, then she makes 9 * 2 = 18 dollars.",
        ],
        [
            "9 * 2 = 18. 18/2 = 9. A: 9",
            "She makes $18 from eggs, so with the muffins she has **$25**.",
            "The answer is 18. Actually, I misread. It is 20.",
            "18 or 20",
            "It is either $20 or $18.",
            "The answer is 18 (or maybe 20).",
            "The answer is 18. Or it could be 20.",
            "It could be 20. It could also be 18.",
            "Between 17 and 18.",
            "About 17-18 dollars.",
            "Answer: 16, 17, 18",
            "Answer: 18, 19",
            r"\boxed{20} or \boxed{18}",
            "It may be 17, or 4,096, or granite, or 18, or Peru.",
            "The answer is not 18.",
            "I don't think the answer is 18.",
            "18 is wrong.",
            "I got 18. But it isn't 18.",
            "She makes more than $18.",
            "9 * 2 = 18.\nAnswer: it cannot be determined",
            "Is it 18?",
            "Either 18 or twenty.",
            "Possible answers:\n- 16\n- 17\n- 18",
            "She makes 18 + 2 dollars.",
            "<think>The answer is 18.</think>\nShe makes $20.",
            "<think>9 * 2 = 18, so",
            "I cannot determine whether it is 18.",
            "It is not true that she makes $18.",
            "She doesn't make $18.",
            "The answer is 18. No wait, 20.",
            "The answer is 18. Hmm, actually it's 20.",
            "The answer is 18. But that's wrong: she makes $20.",
            "Answer: ~~18~~ 20",
            "One might think the answer is 18, but it is really 20.",
            *(r"x \geq 18", r"\boxed{18x}", r"\boxed{18i}", r"\frac{18}{x}", r"\log 18"),
            EGGS,
        ],
    ),
    (CAPITAL, "Canberra"): (
        [
            "The capital of Australia is Canberra. The largest city is Sydney.",
            "Many people think it is Sydney. The capital is Canberra.",
            "It's **Canberra**, not Sydney or Melbourne.",
            "Sure. While the largest city is Sydney, the capital is Canberra.",
            "Canberra is the capital, and the largest city is Sydney.",
            "Canberra, ACT, Australia.",
            "Canberra is not the largest city, but it is the capital.",
            "It is Sydney. Sorry, I meant Canberra.",
            "Australia's capital is Canberra, which was founded in 1913.",
        ],
        [
            "The capital is Sydney. Canberra is a smaller city.",
            "The capital is Sydney, though Canberra is nearby.",
            "That is **Sydney**. Canberra is inland.",
            "Canberra is a city.\n\nFinal answer: sydney",
            "Sydney or Canberra.",
            "Canberra, or perhaps Sydney.",
            "Sydney, Canberra, Perth",
            "It might be Canberra. It could also be Sydney.",
            "It is definitely not Canberra.",
            "Canberra is not the capital.",
            "I don't know.",
            "I don't know if it's Canberra.",
            "Sydney, which is north-east of Canberra.",
            "Sydney\n\nCanberra is just a town.",
        ],
    ),
    ("Who wrote Emma?", "Jane Austen"): (
        ["It was written by the English novelist Jane Austen."],
        ["It was written by the English novelist Mary Shelley, who read Jane Austen."],
    ),
    ("When is it?", "2027-03-08"): (
        ["March 8, or 2 days from now."],
        ["March 8 or 9", "7 or 8 March"],
    ),
    ("Is it positive, negative or neutral?", "negative"): (
        ["Negative", "The tone is negative, not neutral."],
        ["Positive. There are no negative words.", "It is neutral, with a negative hint."],
    ),
    (CHOICES, "B"): (
        [
            *("B", "b", "(B)", "B) Rome", "B. Rome", "Rome", "**B**", r"\boxed{\text{B}}"),
            "ANSWER: B",
            "A capital is a seat of government. I think it is B.",
            "The answer is B, because Oslo is in Norway.",
            "B) Rome. Oslo is in Norway, and Bern in Switzerland.",
            "A) Oslo is in Norway.\nB) Rome is correct.\nC) Bern is Swiss.",
            "A is wrong, and so it must be option B.",
            "Option A is a Nordic city. Therefore, option B.",
            "Oslo is in Norway, and Bern in Switzerland.\n\nB",
            "Oslo is in Norway. That leaves B.",
            "We can rule out A and C. B it is.",
        ],
        [
            *("A", "C) Bern", "Oslo", "B or C", "A, B, C", "B) Oslo", "Not B.", CHOICES),
            "Rome is a large city.\n\nC",
            "We can rule out B. It's C.",
            "B is tempting, but the answer is C.",
            "The answer is A. Option B is a city too.",
            "A) Oslo is in Norway.\nB) Rome is a city.\nC) Bern is Swiss.",
        ],
    ),
}


@pytest.mark.parametrize(
    ("question", "expected"), FINDING, ids=["number", "name", "author", "date", "label", "choice"]
)
def test_only_the_final_answer_counts(question, expected):
    right, wrong = FINDING[question, expected]
    assert [reply for reply in right if not passes(expected, reply, question)] == []
    assert [reply for reply in wrong if passes(expected, reply, question)] == []


@pytest.mark.parametrize(
    ("expected", "tolerance", "right", "wrong"),
    [
        ("3.14", "0.01", "3.15", "3.151"),
        ("200", "5%", "about 190", "189"),
        ("-200", "5%", "-210", "200"),
        ("42 kg", "0.1", "92.6 lb", "93 lb"),
        ("1/3", "0.001", "33.3%", "0.33"),
    ],
)
def test_tolerance(expected, tolerance, right, wrong):
    assert passes(expected, right, tolerance=tolerance)
    assert not passes(expected, wrong, tolerance=tolerance)


def test_a_denial_covers_a_negated_verb_and_both_sides_of_an_or():
    assert not passes("Jane Austen", "Jane Austen did not write it.", "Who wrote Emma?")
    assert passes("Jane Austen", "Jane Austen did not write it.", "Who did not write Dune?")
    assert not passes("no", "I can't say yes or no.", "Is it prime?")


BOUNDS = """at least {} | at most {} | over {} | under {} | up to {} | {} or more | {} or fewer
 | {} eggs at least | {}, at most | {} max | a minimum of {} | no more than {} | no fewer than {}
 | above {} | >= {} | greater than or equal to {} | in excess of {} | at least about **{}**
 | not {} | not quite {} | not even {} | different from {} | no longer {}"""


@pytest.mark.parametrize("frame", ["{}", "It is {}.", "9 * 2 = 18.\nAnswer: {}", "So she has {}."])
def test_a_bound_or_a_negation_is_no_answer(frame):
    replies = [frame.format(form.strip().format(18)) for form in BOUNDS.split("|")]
    assert [reply for reply in replies if passes("18", reply, EGGS)] == []


@pytest.mark.parametrize(
    ("question", "expected", "right", "wrong"),
    [
        ("How many buses are needed?", "18", "At least 18 buses.", "At most 18 buses."),
        ("How many can she buy?", "18", "Up to 18.", "At least 18."),
        ("How many is the maximum?", "18", "No more than 18.", "More than 18."),
        ("3 boxes hold at least 6 each. How many is that?", "18", "At least 18.", "Over 18."),
        ("She needs eggs. How many has she?", "18", "It adds up to 18.", "At least 18."),
        ("How many days?", "18 days", "It is spread over 18 days.", "It takes over 18 days."),
        ("How many days?", "18 days", "It ends after 18 days.", "18 days or longer."),
        ("How many days?", "18", "Over 18 days, she reads it.", "Over 18 days."),
        ("How many?", "18", "At least 18, and in fact exactly 18.", "At least 18."),
        ("How many?", "18", "18 is the maximum.", "18 is a lower bound."),
        ("How many?", "18", "It rose from 10 up to 18.", "It is up to 18."),
        ("How many?", "18", "As computed above: 18", "It is above 18."),
        ("How many?", "18", "She must have at least 18.", "They have at least 18."),
        ("How many?", "18", "He gave 18 apples to Max.", "18 apples max."),
        ("How many?", "at least 18", "At least 18.", "At most 18."),
    ],
)
def test_a_bound_answers_only_a_sum_that_asks_for_one(question, expected, right, wrong):
    question = f"There are 54, in rows of 3. {question}"
    assert (passes(expected, right, question), passes(expected, wrong, question)) == (True, False)


@pytest.mark.parametrize(
    ("question", "expected", "reply"),
    [
        ("What is the voting age?", "18", "18 or older."),
        ("I got order 12 on 3 May. What is the return window?", "30 days", "Up to 30 days."),
        ("How many guests does the room sleep?", "4", "Up to 4."),
        ("When is the invoice due?", "2027-03-08", "On or before March 8, 2027."),
        ("What is the new balance?", "1500", "Before: 1200. After: 1500."),
        ("Which reading is abnormal?", "180", "180 is too high."),
    ],
)
def test_a_figure_that_is_looked_up_may_be_a_bound(question, expected, reply):
    assert passes(expected, reply, question)


@pytest.mark.slow
@pytest.mark.skipif(not GSM8K.exists(), reason="needs GSM8K's published solutions")
def test_published_solutions_get_their_published_verdicts():
    rows = [json.loads(line) for line in gzip.decompress(GSM8K.read_bytes()).splitlines()]
    agrees = [
        passes(row["ground_truth"].rpartition("A: ")[2], one["solution"], row["question"])
        == one["is_correct"]
        for row in rows
        for one in row.values()
        if isinstance(one, dict)
    ]
    assert sum(agrees) == len(agrees) == 1200
