description: Read-only customer and invoice records of Tidewrack, a log-shipping product that was closed in 2022.
instructions: |
  The Tidewrack books

  Brindlewick bought Tidewrack in 2020 and switched it off on 30 June 2022. Its billing system
  survives as a frozen copy, because tax offices in three countries may ask about it until 2032.
  Nothing was carried across: a firm that later bought the Brindlewick platform was set up from
  scratch, with new ids. So the archive knows nothing about any present account, plan, billing id or
  invoice, even for a firm whose name appears in both.

  Open the archive only when a request names Tidewrack, or quotes an id that begins with TW-. The
  people who ask are auditors, a former subscriber's accountants and, now and then, a liquidator.

  Start with get_archived_customer_info to turn the old login address into a TW- account number.
  One account could pay through several ledgers, one for each currency, and
  get_archived_billing_id tells you which. Invoices are listed by ledger and by year, from 2016.

  Amounts are as they were issued, in the currency of the day. Do not convert them, and do not add
  them up across ledgers. Invoices of before March 2018 lost their line items in a migration and
  show a total only; say so, since auditors otherwise assume that we are holding something back.

  Every balance was settled or written off at closure. No money is owed in either direction, and
  the archive cannot issue, correct or credit anything. A stamped copy for a court comes from
  Odile Marchetti in Finance, and takes about ten working days.
tools:
  - name: get_archived_customer_info
    description: >-
      Look up a former Tidewrack subscriber by the address they logged in with: their name, account
      and role at closure in 2022. It holds no customer of the Brindlewick platform.
    parameters:
      type: object
      properties:
        email: {type: string, description: "The address that was used to log in to Tidewrack."}
      required: [email]
    returns: {archive: tidewrack, frozen_on: "2022-06-30", matches: []}
  - name: get_archived_billing_id
    description: >-
      Get the billing id under which a closed Tidewrack account's invoices were filed. These ids
      mean nothing to today's billing system.
    parameters:
      type: object
      properties:
        org_id: {type: string, description: "The Tidewrack account number, such as TW-20417."}
        currency: {type: string, enum: [USD, EUR, GBP], description: "Needed only if the account paid in several."}
      required: [org_id]
    returns: {archive: tidewrack, billing_id: TW-L-5582, currency: USD, account_closed: true}
  - name: get_archived_invoices
    description: >-
      List the invoices that Tidewrack issued to one ledger between 2016 and 2022, oldest first, with
      their totals. No Brindlewick invoice is among them.
    parameters:
      type: object
      properties:
        billing_id: {type: string, description: "A Tidewrack ledger, such as TW-L-5582."}
        year: {type: integer, minimum: 2016, maximum: 2022, description: "Leave out for every year."}
      required: [billing_id]
    returns:
      archive: tidewrack
      invoices:
        - {number: TW-2021-0934, issued: "2021-11-01", total: 340, status: settled}
