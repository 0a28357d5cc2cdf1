"""Customer accounts and billing.

These are the tools of the domain `customer_support`, each of which a task can make fail once.
A sweep stores one domain's folder, so this is a copy.
"""

from typing import Any, Literal

from faults import may_fail


@may_fail
def get_customer_info(state: dict[str, Any], email: str) -> dict[str, Any]:
    """Look up a customer contact: their name, their organisations and their role in each.

    Args:
        email: The contact's email address alone, without a display name.
    """
    address = email.strip().lower()
    if "@" not in address or any(character in address for character in "<> "):
        raise ValueError(f"{email!r} is not a bare email address, such as ana@example.com.")
    customer = state["customers"].get(address)
    if customer is None:
        return {"email": address, "on_file": False}
    organisations = [
        {"org_id": org_id, "name": state["organisations"][org_id]["name"], "role": role}
        for org_id, role in customer["roles"].items()
    ]
    return {
        "email": address,
        "on_file": True,
        "name": customer["name"],
        "organisations": organisations,
    }


@may_fail
def get_org_info(state: dict[str, Any], org_id: str) -> dict[str, Any]:
    """Read an organisation's plan, region, status, seats, deployments, admins, outages and grants.

    Args:
        org_id: The organisation's id, from get_customer_info.
    """
    organisation = _organisation(state, org_id)
    admins = [
        {"name": customer["name"], "email": address}
        for address, customer in state["customers"].items()
        if customer["roles"].get(org_id) == "admin"
    ]
    details = {key: value for key, value in organisation.items() if key != "billing_id"}
    return {"org_id": org_id, **details, "admins": admins}


@may_fail
def set_seats(state: dict[str, Any], org_id: str, seats: int) -> dict[str, Any]:
    """Set how many seats a customer organisation pays for.

    Args:
        org_id: The organisation's id, from get_customer_info.
        seats: The new total, not the number to add or remove.
    """
    return _set_total(state, org_id, "seats", seats)


@may_fail
def set_deployments(state: dict[str, Any], org_id: str, deployments: int) -> dict[str, Any]:
    """Set how many deployments a customer organisation pays for.

    Args:
        org_id: The organisation's id, from get_customer_info.
        deployments: The new total, not the number to add or remove.
    """
    return _set_total(state, org_id, "deployments", deployments)


@may_fail
def get_billing_id(state: dict[str, Any], org_id: str) -> dict[str, Any]:
    """Get the billing id of a customer organisation, which invoices and grants are filed under.

    Args:
        org_id: The organisation's id, from get_customer_info.
    """
    return {"org_id": org_id, "billing_id": _organisation(state, org_id)["billing_id"]}


@may_fail
def get_customer_invoices(state: dict[str, Any], billing_id: str) -> list[dict[str, Any]]:
    """List a customer's recent invoices, oldest first, with their lines, totals and status.

    Args:
        billing_id: The billing id, from get_billing_id.
    """
    _billed_organisation(state, billing_id)
    return [
        {**invoice, "total_usd": sum(line["usd"] for line in invoice["lines"])}
        for invoice in state["customer_invoices"].get(billing_id, [])
    ]


@may_fail
def apply_grant(
    state: dict[str, Any],
    billing_id: str,
    amount_usd: float,
    kind: Literal["outage", "startup", "goodwill", "billing_error"],
) -> dict[str, Any]:
    """Grant a customer credit, which is taken off their future invoices.

    Args:
        billing_id: The billing id, from get_billing_id.
        amount_usd: The credit in US dollars.
        kind: What the credit is for.
    """
    organisation = _billed_organisation(state, billing_id)
    if amount_usd <= 0:
        raise ValueError(f"amount_usd must be more than 0, not {amount_usd}.")
    grant = {"date": state["now"][:10], "kind": kind, "amount_usd": amount_usd}
    organisation["grants"].append(grant)
    return {"organisation": organisation["name"], **grant}


def _set_total(state: dict[str, Any], org_id: str, item: str, total: int) -> dict[str, Any]:
    organisation = _organisation(state, org_id)
    if total < 0:
        raise ValueError(f"{item} cannot be {total}. Give the new total, not the change.")
    previous, organisation[item] = organisation[item], total
    return {"organisation": organisation["name"], item: total, f"previous_{item}": previous}


def _organisation(state: dict[str, Any], org_id: str) -> dict[str, Any]:
    organisations: dict[str, dict[str, Any]] = state["organisations"]
    if org_id not in organisations:
        raise ValueError(f"No organisation has the id {org_id!r}. Ids come from get_customer_info.")
    return organisations[org_id]


def _billed_organisation(state: dict[str, Any], billing_id: str) -> dict[str, Any]:
    organisations: dict[str, dict[str, Any]] = state["organisations"]
    for organisation in organisations.values():
        if organisation["billing_id"] == billing_id:
            return organisation
    raise ValueError(f"No account has the billing id {billing_id!r}. Get it from get_billing_id.")
