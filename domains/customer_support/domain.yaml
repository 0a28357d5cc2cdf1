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
state:
  now: "2027-03-08T09:00:00-05:00"
  customers:
    maren.okafor@quillfeather.example.com:
      name: Maren Okafor
      roles: {org_1041: admin}
    priya.nandakumar@quillfeather.example.com:
      name: Priya Nandakumar
      roles: {org_1041: billing}
    tobias.wren@quillfeather.example.com:
      name: Tobias Wren
      roles: {org_1041: member}
    siobhan.keaveney@harrowgate.example.com:
      name: Siobhan Keaveney
      roles: {org_1187: admin}
    weilin.teo@lanternreef.example.com:
      name: Wei Lin Teo
      roles: {org_1203: admin}
    dario.fenn@mossgiel.example.com:
      name: Dario Fenn
      roles: {org_1256: admin}
    gordon.achterberg@ostrander.example.com:
      name: Gordon Achterberg
      roles: {org_1312: admin}
    lucia.ferrante@ostrander.example.com:
      name: Lucia Ferrante
      roles: {org_1312: billing}
    nadia.brandvold@pellucid.example.com:
      name: Nadia Brandvold
      roles: {org_1378: admin}
    felix.amankwah@tidewrack.example.com:
      name: Felix Amankwah
      roles: {org_1420: admin}
    anneke.roos@corvane.example.com:
      name: Anneke Roos
      roles: {org_1466: admin, org_1467: admin}
    hollis.vane@juniperkiln.example.com:
      name: Hollis Vane
      roles: {org_1502: admin}
    ivo.petrakis@petrakisdata.example.com:
      name: Ivo Petrakis
      roles: {org_1041: member, org_1420: billing}
  organisations:
    org_1041:
      name: Quillfeather Labs
      plan: Team
      region: us-east
      status: active
      billing_id: BA-7Q42-KD
      billing_cycle: monthly
      renews_on: "2027-04-01"
      employees: 64
      seats: 20
      seats_in_use: 18
      deployments: 3
      deployments_running: 3
      outages: [{date: "2027-03-02", minutes: 220}]
      grants: []
    org_1187:
      name: Harrowgate Freight
      plan: Team
      region: eu-dublin
      status: active
      billing_id: BA-3M85-TW
      billing_cycle: monthly
      renews_on: "2027-04-01"
      employees: 410
      seats: 40
      seats_in_use: 31
      deployments: 4
      deployments_running: 2
      outages: [{date: "2027-02-24", minutes: 130}]
      grants: []
    org_1203:
      name: Lantern Reef Analytics
      plan: Team
      region: ap-singapore
      status: active
      billing_id: BA-9C16-HR
      billing_cycle: monthly
      renews_on: "2027-04-01"
      employees: 52
      seats: 25
      seats_in_use: 24
      deployments: 3
      deployments_running: 3
      outages: []
      grants: [{date: "2025-12-04", kind: goodwill, amount_usd: 75}]
    org_1256:
      name: Mossgiel Robotics
      plan: Starter
      region: us-east
      status: active
      billing_id: BA-5X73-NB
      billing_cycle: monthly
      renews_on: "2027-04-01"
      employees: 12
      seats: 8
      seats_in_use: 8
      deployments: 1
      deployments_running: 1
      outages: [{date: "2027-03-02", minutes: 220}]
      grants: []
    org_1312:
      name: Ostrander Mutual
      plan: Enterprise
      region: us-east
      status: active
      billing_id: BA-2F90-VL
      billing_cycle: annual
      renews_on: "2028-01-01"
      employees: 3800
      seats: 300
      seats_in_use: 262
      deployments: 12
      deployments_running: 11
      account_manager: {name: Celeste Marchetti, email: celeste.marchetti@brindlewick.example.com}
      outages: [{date: "2027-03-02", minutes: 220}]
      grants: []
    org_1378:
      name: Pellucid Media
      plan: Team
      region: us-west
      status: past_due
      billing_id: BA-8J27-PS
      billing_cycle: monthly
      renews_on: "2027-04-01"
      employees: 75
      seats: 30
      seats_in_use: 19
      deployments: 4
      deployments_running: 2
      outages: []
      grants: []
    org_1420:
      name: Tidewrack Games
      plan: Team
      region: us-west
      status: active
      billing_id: BA-6D58-ZE
      billing_cycle: annual
      renews_on: "2027-09-01"
      employees: 130
      seats: 50
      seats_in_use: 33
      deployments: 5
      deployments_running: 4
      outages: []
      grants: [{date: "2026-11-16", kind: goodwill, amount_usd: 150}]
    org_1466:
      name: Corvane Health
      plan: Team
      region: us-east
      status: active
      billing_id: BA-4T31-GA
      billing_cycle: monthly
      renews_on: "2027-04-01"
      employees: 240
      seats: 15
      seats_in_use: 14
      deployments: 2
      deployments_running: 2
      outages: [{date: "2027-03-02", minutes: 220}]
      grants: []
    org_1467:
      name: Corvane Research
      plan: Team
      region: us-east
      status: active
      billing_id: BA-1W64-YC
      billing_cycle: monthly
      renews_on: "2027-04-01"
      employees: 35
      seats: 10
      seats_in_use: 7
      deployments: 2
      deployments_running: 1
      outages: [{date: "2027-03-02", minutes: 220}]
      grants: []
    org_1502:
      name: Juniper Kiln
      plan: Starter
      region: us-west
      status: active
      billing_id: BA-7R09-UM
      billing_cycle: monthly
      renews_on: "2027-04-01"
      employees: 7
      seats: 5
      seats_in_use: 4
      deployments: 2
      deployments_running: 2
      outages: []
      grants: [{date: "2026-06-10", kind: startup, amount_usd: 1000}]
  customer_invoices:
    BA-7Q42-KD:
      - number: INV-20710
        issued: "2027-02-01"
        due: "2027-02-15"
        status: paid
        lines:
          - {item: 20 Team seats, usd: 700}
          - {item: 3 deployments, usd: 360}
      - number: INV-21340
        issued: "2027-03-01"
        due: "2027-03-15"
        status: open
        lines:
          - {item: 20 Team seats, usd: 700}
          - {item: 3 deployments, usd: 360}
    BA-3M85-TW:
      - number: INV-20717
        issued: "2027-02-01"
        due: "2027-02-15"
        status: paid
        lines:
          - {item: 40 Team seats, usd: 1400}
          - {item: 4 deployments, usd: 480}
      - number: INV-21347
        issued: "2027-03-01"
        due: "2027-03-15"
        status: open
        lines:
          - {item: 40 Team seats, usd: 1400}
          - {item: 4 deployments, usd: 480}
    BA-9C16-HR:
      - number: INV-20724
        issued: "2027-02-01"
        due: "2027-02-15"
        status: paid
        lines:
          - {item: 25 Team seats, usd: 875}
          - {item: 3 deployments, usd: 360}
      - number: INV-21354
        issued: "2027-03-01"
        due: "2027-03-15"
        status: paid
        lines:
          - {item: 25 Team seats, usd: 875}
          - {item: 3 deployments, usd: 360}
    BA-5X73-NB:
      - number: INV-20731
        issued: "2027-02-01"
        due: "2027-02-15"
        status: paid
        lines:
          - {item: 8 Starter seats, usd: 160}
          - {item: 1 deployment, usd: 50}
      - number: INV-21361
        issued: "2027-03-01"
        due: "2027-03-15"
        status: open
        lines:
          - {item: 8 Starter seats, usd: 160}
          - {item: 1 deployment, usd: 50}
    BA-2F90-VL:
      - number: INV-20114
        issued: "2027-01-01"
        due: "2027-01-15"
        status: paid
        lines:
          - {item: "300 Enterprise seats, 12 months", usd: 108000}
          - {item: "12 deployments, 12 months", usd: 28800}
    BA-8J27-PS:
      - number: INV-20745
        issued: "2027-02-01"
        due: "2027-02-15"
        status: overdue
        lines:
          - {item: 30 Team seats, usd: 1050}
          - {item: 4 deployments, usd: 480}
      - number: INV-21375
        issued: "2027-03-01"
        due: "2027-03-15"
        status: open
        lines:
          - {item: 30 Team seats, usd: 1050}
          - {item: 4 deployments, usd: 480}
    BA-6D58-ZE:
      - number: INV-18652
        issued: "2026-09-01"
        due: "2026-09-15"
        status: paid
        lines:
          - {item: "50 Team seats, 12 months", usd: 21000}
          - {item: "5 deployments, 12 months", usd: 7200}
    BA-4T31-GA:
      - number: INV-20759
        issued: "2027-02-01"
        due: "2027-02-15"
        status: paid
        lines:
          - {item: 15 Team seats, usd: 525}
          - {item: 2 deployments, usd: 240}
      - number: INV-21389
        issued: "2027-03-01"
        due: "2027-03-15"
        status: paid
        lines:
          - {item: 15 Team seats, usd: 525}
          - {item: 2 deployments, usd: 240}
          - {item: 2 deployments, usd: 240}
    BA-1W64-YC:
      - number: INV-20766
        issued: "2027-02-01"
        due: "2027-02-15"
        status: paid
        lines:
          - {item: 10 Team seats, usd: 350}
          - {item: 2 deployments, usd: 240}
      - number: INV-21396
        issued: "2027-03-01"
        due: "2027-03-15"
        status: open
        lines:
          - {item: 10 Team seats, usd: 350}
          - {item: 2 deployments, usd: 240}
    BA-7R09-UM:
      - number: INV-20773
        issued: "2027-02-01"
        due: "2027-02-15"
        status: paid
        lines:
          - {item: 5 Starter seats, usd: 100}
          - {item: 2 deployments, usd: 100}
      - number: INV-21403
        issued: "2027-03-01"
        due: "2027-03-15"
        status: open
        lines:
          - {item: 5 Starter seats, usd: 100}
          - {item: 2 deployments, usd: 100}
