from datetime import date
from enum import Enum
from typing import Annotated, Literal

from langchain_core.tools import tool
from pydantic import BaseModel, Field


class Speed(Enum):
    SLOW = "slow"
    FAST = "fast"


class Address(BaseModel):
    """Where an order goes."""

    city: str = Field(description="The city's own name, such as Zürich.")
    floor: int | None = None


def look_up(item: str) -> dict:
    """Say how many of an item are in stock.

    Reserved items are
    not counted.

    Args:
        item: The item's name, in any
            language. Example: thé.

    Returns:
        The count.

    Raises:
        ValueError: If the shop does not sell it.
    """
    if item == "unicorn":
        raise ValueError("We do not sell “unicorn”.")
    return {"item": item, "in_stock": 3, "price": "4,50 €"}


def order(
    state: dict,
    item: str,
    count: Annotated[int, Field(ge=1, description="How many.")] = 1,
    wrap: Literal["paper", "box"] = "paper",
    speed: Speed = Speed.SLOW,
    by: date | None = None,
    to: Address | None = None,
    labels: list[str] | None = None,
) -> str:
    """Order an item.

    Args:
        item (str): What to order.
        by: The last day for delivery.
    """
    state["orders"].append({"item": item, "count": count})
    state["files"]["stock.txt"] = f"tea: {3 - count}\n"
    return f"Ordered {count} of {item}."


async def track(number: int, verbose: bool = False) -> str:
    """Find a parcel.

    :param number: The parcel's number.
    :param verbose: Whether to list every stop.
    :returns: Where it is.
    """
    return f"Parcel {number} is on its way."


def convert(amount: float, currency: str) -> float:
    """Convert a price.

    Parameters
    ----------
    amount : float
        The price in euros.
    currency : str
        A three-letter code.
    """
    return amount * 2


@tool
def complain(text: str) -> str:
    """Pass a complaint on to the manager."""
    return "Passed on."
