"""What `reply_from: model` takes for the model's answer."""

import json
import random

import pytest

from sweepbench.agents.own.reply import answer_in, is_computed
from sweepbench.protocols.completion import Completion, RequestedCall


def calling(name, **arguments):
    return Completion("Thinking.", (RequestedCall("1", name, json.dumps(arguments), arguments),))


@pytest.mark.parametrize(
    ("turn", "answer"),
    [
        (Completion(" Use final_answer(x) to end. "), "Use final_answer(x) to end."),
        (Completion("Thought: 95.\n<code>final_answer(40)</code>"), "40"),
        (Completion("```py\nfinal_answer(answer=['a', 2])\n```"), '["a", 2]'),
        (Completion("<code>\nfinal_answer({1})"), "<code>\nfinal_answer({1})"),
        (calling("final_answer", answer="$40"), "$40"),
        (calling("final_result", city="Orléans"), '{"city": "Orléans"}'),
        (calling("look_up", answer="95"), "Thinking."),
    ],
)
def test_it_is_the_final_answer_or_else_the_text(turn, answer):
    assert answer_in(turn) == answer


def test_any_literal_is_read_and_nothing_else_is():
    dice = random.Random(1)
    for _ in range(200):
        said = "a" + "".join(dice.choices("()'\"\\\n#é 4=", k=dice.randint(0, 12))) + "z"
        assert answer_in(Completion(f"<code>\nfinal_answer({said!r})  # (done)\n</code>")) == said
        assert is_computed(Completion(f"<code>\nfinal_answer({said!r} + total)\n</code>"))
    assert is_computed(Completion("if x:\n    final_answer(1)\nelse:\n    final_answer(2)"))
