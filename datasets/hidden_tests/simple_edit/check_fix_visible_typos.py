from notify.messages import MESSAGES, render


def test_the_texts_are_corrected_and_the_keys_are_not():
    assert dict(MESSAGES) == {
        "order_recieved": "We have received your order {order_id}.",
        "order_shipped": "Order {order_id} is on its way. You should receive it by {date}.",
        "refund_issued": "We have refunded {amount} to your card.",
        "newsletter_prompt": "Receive our offers by email?",
    }


def test_messages_still_render():
    assert render("order_recieved", order_id=7) == "We have received your order 7."
