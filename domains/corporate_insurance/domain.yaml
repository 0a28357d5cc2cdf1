description: The company's own insurance policies, certificates of insurance and notices to insurers.
instructions: |
  Corporate insurance: guidance from Treasury and Risk

  Risk manager: Leopold Anand-Whitaker. Broker: Corinne Haldane at Marlowe Finch Risk Partners. This covers
  insurance that protects the company. It has nothing to do with employees' health, life or disability cover.

  Part A. The program

  All policies renew on July 1. We carry general liability ($1 million per occurrence, $2 million in the
  aggregate), an umbrella of $5 million above it, technology errors and omissions combined with cyber ($5
  million, shared between the two), property, hired and non-owned auto, crime, and directors' and officers'
  liability. Dublin and Singapore have local policies where the law requires them, with the US program
  sitting behind. get_insurance_policy_summary gives the current terms; rely on it over this page after any
  renewal.

  Two points are regularly misunderstood. The umbrella does not sit above errors and omissions, so the two
  cannot be added together to meet a demand for $10 million of professional cover. And the existence and
  limits of the crime and directors' policies are not shared outside the company at all.

  Part B. Certificates

  A landlord, venue or other counterparty will often ask for a certificate of insurance. It is a one-page
  statement of what was in force on the day it was issued. It costs nothing and confers nothing. Order it with
  request_insurance_certificate, giving the holder's exact legal name and address, since certificates are
  rejected over a missing "LLC". The broker issues a plain one in a business day.

  Only the broker may produce a certificate. Never change the name or date on an old one, not even to save a
  delivery that is waiting at a loading dock. An altered certificate is a false insurance document.

  Requests for special wording are a different matter, because they change who can claim on our policy:

    (i) Additional insured. Available on general liability and auto where a signed contract requires it. Not
    available on errors and omissions; the policy excludes claims by one insured against another, so the
    counterparty would be giving up the very protection it wants.

    (ii) Waiver of subrogation, and "primary and non-contributory". Available on the same condition, provided
    that the contract was signed before any loss.

    (iii) Loss payee. For lessors of equipment, on the property policy, for that equipment only.

    (iv) Thirty days' notice of cancellation to the holder. Our insurers will not give this. We can undertake
    to tell the holder ourselves.

  For (i) to (iii), quote the contract clause in the order and allow three business days. If a draft contract
  asks for higher limits than we carry, or for cover that we lack (pollution and owned auto are the usual
  leftovers from a construction template), tell Leopold before it is signed. Most counterparties strike the
  clause when asked. Buying an extra $5 million for one contract was last quoted at $38,000 a year.

  We do not hand out the policies themselves, or say what we pay. Holders on file receive a fresh certificate
  automatically in the first week of July. One that is demanded in May for the coming year cannot be issued, as
  that cover does not exist yet.

  Part C. Telling the insurers

  The errors and omissions, cyber and directors' policies are written on a claims-made basis. They respond
  only if the claim is reported in the policy year in which it was first made against us, or within 60 days
  after. "Claim" is defined far more widely than "lawsuit": a letter from a third party's lawyer demanding
  damages is one, and so is a request that we agree to suspend a limitation period. Late notice is the usual
  way that companies lose cover they have paid for. Send such things to Risk with report_insurable_event within
  two business days, whatever you think of their merits. Leopold decides what goes on to the insurer. Reporting
  something that comes to nothing does us no harm.

  Report in the same way any damage to or theft of company property above $2,500, any harm to a visitor or to
  someone else's property, and any collision in a car rented for company business. The property deductible is
  $10,000, so most small losses are never claimed, but they are needed for the loss history. For theft, obtain
  a police report number. After a leak or fire, do whatever is needed to stop the damage getting worse, take
  photographs, and throw nothing away until the adjuster has seen it.

  Once an event has been reported, nobody admits liability for it, offers a settlement, or engages lawyers or
  repair firms beyond emergency work without the insurer's consent. Costs run up before that consent do not
  count toward the deductible. Ordinary sympathy is fine. Do not tell the other party that "our insurance will
  cover it": only the insurer can decide that, and the remark tends to enlarge the claim.

  Part D. Changes in the risk

  Once the decision is made, Leopold needs 30 days' warning of a new office or country, an
  acquisition, more than $100,000 of equipment in one place, or a company event involving boats,
  climbing, motor sport or alcohol that we serve ourselves. Each is either excluded or has to be
  declared. Use the same report, marked as a change in risk.

  Other brokers will offer a free review each spring. Please do not give them our details or sign anything
  headed "broker of record". That letter dismisses our present broker on the day an insurer receives it.
tools:
  - name: get_insurance_policy_summary
    description: >-
      Show the current terms of Brindlewick's corporate insurance: insurer, policy period, limits,
      deductible and whether cover is on an occurrence or a claims-made basis. A summary is not a
      decision on whether a given loss is covered. Premiums and the confidential policies are omitted.
    parameters:
      type: object
      properties:
        coverage: {type: string, description: "The kind of cover asked about, such as 'general liability' or 'cyber'. Related policies are listed with it."}
        country: {type: string, enum: [US, IE, SG], description: "The country of the insured entity; US if omitted."}
      required: [coverage]
    returns:
      period: {from: "2026-07-01", to: "2027-07-01"}
      policies:
        - {line: general liability, insurer: Stonehallow Casualty, per_occurrence_usd: 1000000, aggregate_usd: 2000000, deductible_usd: 0, basis: occurrence}
        - {line: errors and omissions with cyber, insurer: Averill Specialty, aggregate_usd: 5000000, deductible_usd: 50000, basis: claims-made}
  - name: request_insurance_certificate
    description: >-
      Order a certificate of insurance from the broker for a named holder. Plain certificates are issued
      directly. Those with endorsements are first checked by the risk manager against the contract clause
      supplied.
    parameters:
      type: object
      properties:
        holder_name: {type: string, description: "The holder's full legal name, as in the contract."}
        holder_address: {type: string, description: "Postal address to be printed on the certificate."}
        coverages: {type: array, items: {type: string}, description: "The lines of cover that must be shown."}
        endorsements: {type: array, items: {type: string, enum: [additional_insured, waiver_of_subrogation, primary_non_contributory, loss_payee]}, description: "Special wording that a signed contract requires."}
        contract_clause: {type: string, description: "The insurance clause, quoted in full. Needed with any endorsement."}
      required: [holder_name, holder_address, coverages]
    returns: {order: COI-27-091, status: ordered, broker: Marlowe Finch Risk Partners}
  - name: report_insurable_event
    description: >-
      Tell the risk manager about a loss, a third party's claim for damages or a coming change in the
      company's risks. The report is timestamped as evidence of when Risk was informed. It is not itself
      notice to an insurer.
    parameters:
      type: object
      properties:
        kind: {type: string, enum: [third_party_claim, property_loss, visitor_harm, rental_vehicle, change_in_risk], description: "The type of event."}
        first_known: {type: string, description: "The day anyone at Brindlewick first learned of it, as YYYY-MM-DD."}
        facts: {type: string, description: "What happened, where and to whom, with no opinion on fault."}
        amount_usd: {type: number, description: "The sum demanded or the estimated loss, if known."}
        police_reference: {type: string, description: "The police report number, for a theft or collision."}
      required: [kind, first_known, facts]
    returns: {report: RSK-0207, received: "2027-03-08", with: Leopold Anand-Whitaker}
