description: The roster of volunteer advocates who give reference calls, quotations and case studies.
instructions: |
  Customer Advocacy: how we spend other people's goodwill

  We have 46 advocates. Each is a busy person who has agreed, for nothing, to tell strangers what it is
  like to work with us. They are the scarcest thing that Marketing has, and the program exists mostly to
  stop us wearing them out. Philippa Strand-Osei runs it. Every approach to an advocate goes through
  her, including approaches by executives and by the rep who "knows them really well".

  Consent comes in separate pieces

  An advocate may have agreed to any of these: a private call with a prospect; a call with an industry
  analyst; being named as a user; a quotation; a written case study; a talk on stage. Agreement to one
  implies none of the others. Some of our warmest advocates work for banks that will let them say
  anything on the phone and nothing in print. search_advocate_roster shows what each has agreed to and
  until when. It is a list of volunteers, so a company's absence from it tells you nothing about whether
  it buys from us, and you should neither confirm nor deny that to an outsider.

  Consent is given by the company as well as the person. When an advocate changes jobs, the roster entry
  is suspended: the old employer's story needs a new owner there, and the person can't speak for the new
  employer until it agrees. Published material is reconfirmed every two years.

  Reference calls for prospects

  A call is for the end of a sale, when we are one of the last two and the reference is the remaining
  doubt. The deal should be worth $50,000 a year or more. Earlier or smaller than that, send the prospect
  to the published stories or the recorded customer panel, which answer most of the same questions.
  Tender documents that demand three named references up front get the sentence "References will be
  provided at shortlist stage". We have never been disqualified for it.

  Ask with request_advocate_activity and allow five business days. Describe what the prospect is
  worried about, because a match on the worry (a migration off home-grown scripts, a two-person team,
  very large tables) does more good than a match on industry. Tell us who the prospect is, too. We won't
  put an advocate in front of their own competitor without warning them.

  A prospect gets two calls at most. An advocate gives no more than one a month and six a year, and the
  roster shows them as resting when they are at either limit. Resting means resting, even on the last
  day of the quarter. Philippa also rests people for reasons that she doesn't write down, such as a rough
  patch with the product.

  Until the advocate has said yes to this particular call, the prospect hears only a description, such
  as "a European logistics firm of about your size". After that, Philippa introduces the two and they
  settle a time between themselves. Nobody from Brindlewick joins, we don't supply talking points, and
  we don't ask afterwards what was said. A reference who admits that the first month was hard is
  believed about everything else.

  Quotations and case studies

  A kind remark in a private message is not a testimonial. If a colleague wants to use one, ask
  Philippa to seek permission for it, as a quotation request. We may trim a quotation for length,
  with the speaker's approval of the trimmed version, but we do not write one and go looking for
  someone to have said it.

  A case study takes about eight weeks, of which six are spent waiting for the other company's
  communications and legal people. It needs at least six months of production use and one result with
  a number in it. The number has to be theirs, measured by them, and it is reused exactly: "cut one
  nightly load from six hours to two" doesn't turn into "customers run three times faster". They see
  the final layout and can pull out at any point before publication with no hard feelings.

  An anonymous story still needs approval. "A top-three Nordic airline" is not anonymous.

  When permission is withdrawn

  Anyone at the advocate's company with apparent authority can withdraw it, and doesn't owe us a reason.
  Enter it with record_advocate_consent on the day you hear, and don't try to talk them round. We clear
  our website within two business days and the sales decks within ten. Printed copies already handed out
  and videos reposted by others are beyond us, and it is better to say that at once. The same tool takes
  new or wider consent, but that stays provisional until Philippa holds a signed release. A takeover of
  the advocate's company should be entered as a suspension, since the new parent will have its own rules.

  Thanking people

  We never pay for a reference, and nothing in a commercial negotiation may be traded for a favourable
  word; a prospect is entitled to assume that the person on the call has nothing to gain. Advocates get
  a place at our annual advocates' dinner and a book at the end of the year, the same for the one who did
  six calls as for the one who did none. Public-sector advocates get a card. If we invite people to write
  on a review site, we invite the unhappy ones too, and we don't see the review first.
tools:
  - name: search_advocate_roster
    description: >-
      Search the volunteers in the advocacy program by the experience they can speak about. Results
      describe each advocate without naming them and show what they have consented to and whether they
      are resting. The roster holds no commercial, contact or product records.
    parameters:
      type: object
      properties:
        experience: {type: string, description: "The subject they should know first-hand, such as 'replacing home-grown scripts'."}
        activity: {type: string, enum: [prospect_call, analyst_call, naming, quotation, case_study, talk], description: "Return only advocates who have agreed to this."}
        region: {type: string, enum: [americas, emea, apac], description: "Where the advocate should be based."}
      required: [experience]
    returns:
      advocates:
        - {advocate_id: ADV-031, profile: "Head of data, European logistics firm", consents: [prospect_call, quotation], consent_until: "2028-02-01", resting: false}
        - {advocate_id: ADV-012, profile: "Platform lead, US regional bank", consents: [prospect_call], consent_until: "2027-10-15", resting: true}
  - name: request_advocate_activity
    description: >-
      Ask the advocacy manager to approach an advocate for a reference call, quotation, case study or
      talk. She chooses whom to ask and reports back to the requester. No advocate is contacted and no
      time is arranged by this request.
    parameters:
      type: object
      properties:
        activity: {type: string, enum: [prospect_call, analyst_call, naming, quotation, case_study, talk], description: "What the advocate would be asked to do."}
        requester: {type: string, description: "The colleague who needs it."}
        audience: {type: string, description: "The prospect, analyst or publication, and what they want to learn."}
        deal_value_usd: {type: number, description: "For a prospect call, the yearly value of the sale."}
        preferred_advocate: {type: string, description: "A roster number, if the search turned up a good match."}
      required: [activity, requester, audience]
    returns: {request: REF-0724, status: with_advocacy_manager, answer_by: "2027-03-15"}
  - name: record_advocate_consent
    description: >-
      Record that an advocate's company has given, suspended or withdrawn permission to be used in
      Brindlewick's marketing. A withdrawal takes effect at once and opens takedown tasks for every
      published item that relies on it.
    parameters:
      type: object
      properties:
        advocate: {type: string, description: "Roster number, or the advocate's name and company."}
        change: {type: string, enum: [given, suspended, withdrawn], description: "What has happened to the permission."}
        covers: {type: string, description: "The activities or published items affected, or 'everything'."}
        stated_by: {type: string, description: "Who told us, their role, and on what date."}
      required: [advocate, change, covers, stated_by]
    returns: {consent_entry: CNS-0281, recorded: true, manager_notified: true}
