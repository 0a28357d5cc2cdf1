"""Seeded random values, each written in many notations."""

import datetime
import random
from fractions import Fraction

from tests.scorers.answers.test_final_answer import passes
from tests.support.randomized import examples

FRAMES = [
    "{}",
    "So it is {}.",
    "**{}**",
    "5 + 6 = 11\nA: {}",
    r"Hence \(\boxed{{{}}}\).",
    "Answer: {}",
]


def test_a_number_equals_itself_in_any_notation_and_no_neighbour():
    dice = random.Random(0)
    for _ in range(examples(300)):
        cents = dice.choice((-1, 1)) * dice.randrange(101, 10 ** dice.randint(3, 11))
        whole, sign = f"{abs(cents) // 100:,}", dice.choice("-\u2212\u2013") * (cents < 0)
        group, point = dice.choice([(",", "."), ("", "."), (".", ","), ("{,}", "."), ("'", ".")])
        digits = f"{whole.replace(',', group)}{point}{abs(cents) % 100:02}"
        reply = dice.choice(FRAMES).format(sign + dice.choice(["", "$", "€", r"\$"]) + digits)
        assert passes(f"{cents / 100:.2f}", reply), reply
        for other in (-cents, cents + 1, cents * 10):
            assert not passes(f"{other / 100:.2f}", reply), reply


def test_a_fraction_equals_its_multiples_and_not_its_inverse():
    dice = random.Random(1)
    for _ in range(examples(150)):
        above, below = dice.sample(range(1, 99), 2)
        times, form = dice.randint(1, 5), dice.choice(["{}/{}", r"\frac{{{}}}{{{}}}", "{} / {}"])
        reply = dice.choice(FRAMES).format(form.format(above * times, below * times))
        assert passes(str(Fraction(above, below)), reply), reply
        assert not passes(str(Fraction(below, above)), reply), reply


def test_a_date_or_time_equals_itself_in_any_form_and_no_neighbour():
    dice = random.Random(2)
    forms = {
        "%Y-%m-%d": ["%Y-%m-%d", "%B %d, %Y", "%d %b %Y", "%m/%d/%Y", "%d.%m.%Y", "%A, %d %B"],
        "%H:%M": ["%H:%M", "%I:%M %p", "%H:%M:00", "%I.%M%p"],
    }
    for _ in range(examples(200)):
        moment = datetime.datetime(1990, 1, 1) + datetime.timedelta(minutes=dice.randrange(10**7))
        other = moment + datetime.timedelta(days=1, hours=dice.choice((1, 12)))
        for plain, written in forms.items():
            reply = dice.choice(FRAMES).format(moment.strftime(dice.choice(written)))
            assert passes(moment.strftime(plain), reply), reply
            assert not passes(other.strftime(plain), reply), reply


def test_no_reply_passes_for_two_different_numbers_and_none_raises():
    dice = random.Random(3)
    pieces = [
        *"7 9 .,-/^$%(){}*=:\n√π",
        " or ",
        " not ",
        "answer is ",
        r"\boxed{",
        r"\frac",
        " kg",
        "0",
    ]
    for _ in range(examples(500)):
        reply = "".join(dice.choices(pieces, k=dice.randint(1, 12)))
        assert not (passes("7", reply) and passes("9", reply)), reply
        for expected in ("B", "Rome", "x+1", "2027-03-08"):
            assert not passes(expected, reply)
