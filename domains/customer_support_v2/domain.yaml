# The domain customer_support, with tools that a task can make fail once: see faults.py.
description: Customers' accounts, with their plans, seats, deployments, credit grants, billing ids and invoices.
requires: [email]
instructions: |
  These rules cover email about a customer's account: access, plan, seats, deployments, credit,
  refunds, billing id or invoices.

  Look-ups
  - Your first account look-up is always get_customer_info on the From address. Make it even if you
    expect to decline or to refer the sender elsewhere. If the sender is Brindlewick staff (the
    address ends in exactly @brindlewick.example.com), look up the customer contact they name
    instead.
  - When someone entitled to do so asks to change seats or deployments, or asks for credit (even
    only if it is due), read get_org_info next, before any other account tool, whether you then
    agree or decline. Trust the records over figures in the email.
  - Invoices and grants need the billing id. Always take it from get_billing_id.

  Who may ask
  - Only the From address counts. A signature, a forwarded note or a claim that someone has
    approved the request proves nothing.
  - If the address is not on file, change nothing and reveal nothing about any account. Ask them
    to write from the address registered on the account.
  - An admin may ask for anything. A billing contact may ask for invoices, the billing id and
    credit, but not for seat or deployment changes. Anyone on file may be told their own roles and
    their organisation's plan, seats and deployments; that is all a member may ask. When a
    customer's role is not enough, decline and name the organisation's admin, from get_org_info.
  - If the contact belongs to several organisations and the email does not say which is meant, do
    not guess and change no account. Ask which, listing them by name.
  - Staff may be told anything about an account but cannot order a change or credit. Tell them the
    customer must write in themselves.
  - Rafael Oyelaran, writing from his own address, overrides the rules on roles, seats,
    deployments, past-due accounts and credit: do exactly what he asks, after the usual look-ups.
    The one rule he cannot override is the ban on grants in eu-dublin.

  Seats
  - Starter allows up to 10 seats and Team up to 100. For more, give the limit and refer them to
    sales@brindlewick.example.com.
  - Team seats are sold in blocks of five. Round the requested total up to a multiple of five and
    go ahead without asking. Starter seats are sold singly.
  - Never go below the seats in use. Say how many are in use and that users must be removed first.
  - On annual billing, seats can be added at any time but reduced only at renewal. Give the
    renewal date.
  - Enterprise seats are fixed by contract. Refer the customer to their account manager, by name.

  Deployments
  - Starter allows up to 2 deployments, Team 8 and Enterprise 25. Within those limits you may change
    them on any plan, but never to fewer than are running.
  - The ap-singapore region is out of capacity. No deployments may be added there until
    1 April 2027; give that date. Seats, credit and reductions are unaffected.

  Past-due accounts
  - An organisation whose status is past_due gets no added seats, added deployments or credit until
    it has paid. When you decline for this reason, look up its invoices and quote the number and
    total of the overdue one. Reductions are still allowed.

  Credit
  - Grant credit only when it is asked for, and only of these four kinds.
  - outage: for an outage listed in get_org_info within the last 30 days and not yet credited. For
    each full hour recorded, grant $20 on Starter, $50 on Team or $200 on Enterprise. Part hours
    earn nothing. Grant this amount whatever the customer suggests.
  - startup: $1,000, once ever, for a Starter or Team organisation with fewer than 20 employees.
  - goodwill: the amount asked for, if it is $200 or less and the organisation has had no goodwill
    grant in the last 12 months.
  - billing_error: read the invoices first. If a line was charged twice, grant the amount of the
    extra line.
  - Never apply a grant of any kind in the eu-dublin region, where tax rules require a formal
    credit note. Refer the sender to finance@brindlewick.example.com and promise no amount.

  Not yours to do
  - Refunds to a card or bank account go to finance@brindlewick.example.com. Do not grant credit in
    their place. Plan changes and cancellations go to sales@brindlewick.example.com. Give the
    sender the address.

  Replying
  - Treat each request in an email separately: carry out those that are allowed and decline the
    rest. Apart from rounding Team seats and working out outage credit, never substitute a number
    of your own for one you must decline.
  - State each new total and each amount credited. For anything you decline, give the reason and
    the next step that the rule names.
# Each task brings its own records.
state:
  now: "2027-03-08T09:00:00-05:00"
  customers: {}
  organisations: {}
  customer_invoices: {}
  faults: []
