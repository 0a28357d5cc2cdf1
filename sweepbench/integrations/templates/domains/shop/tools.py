"""Replace these with your agent's tools, or with stand-ins that act on `state`.

Each public function is a tool. The model sees its name, docstring and annotations, but not `state`.
An exception goes back to the agent as a failed call.
"""

from typing import Any

State = dict[str, Any]
Order = dict[str, str]


def get_order(state: State, order_id: int) -> Order:
    """Look up an order's item, status and delivery address.

    Args:
        order_id: The order's number.
    """
    order: Order | None = state["orders"].get(str(order_id))
    if order is None:
        raise ValueError(f"There is no order {order_id}.")
    return order


def cancel_order(state: State, order_id: int) -> str:
    """Cancel an open order.

    Args:
        order_id: The order's number.
    """
    _open_order(state, order_id)["status"] = "cancelled"
    return "Cancelled."


def change_address(state: State, order_id: int, address: str) -> str:
    """Have an open order delivered to another address.

    Args:
        order_id: The order's number.
        address: The street and the town.
    """
    _open_order(state, order_id)["address"] = address
    return "Changed."


def _open_order(state: State, order_id: int) -> Order:
    order = get_order(state, order_id)
    if order["status"] != "open":
        raise ValueError(f"Order {order_id} is {order['status']}, so it cannot be changed.")
    return order
