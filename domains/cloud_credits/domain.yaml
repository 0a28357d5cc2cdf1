description: What Brindlewick itself pays its cloud host, and the host's promotional credit that engineering teams may draw on.
instructions: |
  Our own hosting bill (notes from Tobias Lindqvist, infrastructure finance)

  This page is about money that we spend. Nimbrel hosts our machines, bills us monthly, and gives
  us a pot of promotional credit each year for signing a three-year commitment. Each engineering
  team has a project at Nimbrel, and each project has a billing id of its own.

  The pot belongs to our Nimbrel contract and can only reduce what Nimbrel charges us. It cannot be
  passed to a Brindlewick customer, whether for an outage, as goodwill or for any other reason, and
  a customer's invoices and billing id are not to be found here.

  A team lead who wants credit names the project and the experiment. Find the project's id with
  get_cloud_billing_id, then read its last three bills. Credit is for one-off work with an end date:
  a load test, a migration rehearsal, a model-training trial. If the bills show the same overspend
  three months running, it is a running cost, and belongs in the team's budget instead.

  Up to $3,000 a project a quarter can be granted without asking me. Credit that is unused after
  ninety days returns to the pot. It does not cover network egress or marketplace software, which
  surprises somebody every month, so mention it when you confirm.

  A bill stays provisional until the fifth of the next month, while Nimbrel settles its discounts.
  Do not chase a team about a provisional figure. Disputes with Nimbrel go through me.
tools:
  - name: get_cloud_billing_id
    description: >-
      Get the billing id of one of Brindlewick's own engineering projects at its cloud host, which
      the host's invoices and grants are filed under. Customers have no such project.
    parameters:
      type: object
      properties:
        project_id: {type: string, description: "The internal project, such as prj-orchestration-staging."}
      required: [project_id]
    returns: {cloud_billing_id: NMB-44-0193, payer: Brindlewick, team: orchestration}
  - name: get_cloud_invoices
    description: >-
      List the recent invoices that the cloud host has sent to Brindlewick for one project, oldest
      first, with their totals and status.
    parameters:
      type: object
      properties:
        billing_id: {type: string, description: "The host's id for the project, such as NMB-44-0193."}
        months: {type: integer, minimum: 1, maximum: 12, description: "How far back to go. Three by default."}
      required: [billing_id]
    returns:
      payer: Brindlewick
      invoices:
        - {number: NMB-2027-01-0193, total_usd: 18240, status: paid}
        - {number: NMB-2027-02-0193, total_usd: 19015, status: final}
  - name: apply_cloud_grant
    description: >-
      Grant an internal engineering project some of the host's promotional credit, which is taken off
      Brindlewick's future hosting invoices. It never reaches a customer's account.
    parameters:
      type: object
      properties:
        billing_id: {type: string, description: "The host's id for the project."}
        amount: {type: number, description: "In US dollars."}
        reason: {type: string, description: "The experiment that it pays for, and when that ends."}
      required: [billing_id, amount, reason]
    returns: {allocation: POT-311, credited_to: internal hosting project, expires_in_days: 90}
