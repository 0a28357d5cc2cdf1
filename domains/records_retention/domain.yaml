description: How long corporate records are kept, recall of archived boxes and approval of their destruction.
instructions: |
  RECORDS MANAGEMENT STANDARD RM-01, fourth edition
  Custodian: Winifred Achebe-Lund, Records Manager

  1 Scope

  1.1 This standard governs the company's own business records, on paper or in electronic form, from the
  time they cease to be in daily use until they are destroyed. Data that the platform processes for others is
  not a company record and is outside it.

  1.2 A record is the one official copy of something that evidences a decision, an obligation or a transaction.
  Duplicates, superseded drafts and working notes are not records, and their owner may discard them without
  formality unless clause 4 applies. Content decides the matter and format does not: an approval given in a
  chat thread is a record, and a bound and embossed sales brochure is not.

  1.3 Keeping everything is not the safe course. Whatever we hold we must store, protect, and search when
  required to. A record is to be destroyed when its period ends, as routinely as it was kept until then.

  2 Periods

  2.1 Each record belongs to a series, and each series has a trigger and a period. The principal ones follow;
  look_up_retention_series holds all 84 and prevails over this extract.

      GOV-01  Charter, board minutes, written consents     permanent
      FIN-02  Ledgers and year-end working papers          7 years from end of fiscal year
      TAX-01  Returns and supporting schedules             7 years from filing
      CON-01  Executed contracts                           6 years from expiry or termination
      CON-02  Deeds and instruments under seal             20 years from expiry
      IPR-01  Patent files and invention assignments       life of the right, plus 6 years
      PRJ-03  Closed project files                         3 years from closure
      ADM-05  Visitor books and routine logs               1 year from last entry

  2.2 The period runs from the trigger and not from the date on the document. A contract signed in 2016 that
  has renewed every year since has not begun its six years. This is the error most often found in requests for
  destruction.

  2.3 Periods are rounded up to the next December 31, so that disposal can be done once a year.

  2.4 Where a record falls in two series, or is relied on by offices in two countries with different periods,
  the longer applies. A box is kept for as long as the longest-lived item in it, for which reason series should
  not be mixed when packing.

  2.5 A record that fits no series is kept, and referred to the Records Manager. Do not choose the nearest.

  3 Storage and recall

  3.1 Inactive paper is held off site by Cairnwell Archive. Every box is indexed before it leaves, by
  department, series, date range and contents. "Miscellaneous" and "Dana's desk" are not descriptions, and boxes
  so labelled are returned. When a department is dissolved, its boxes pass to whichever took over the function.

  3.2 Search with search_archive_index before recalling anything. The index shows whether a box has been
  scanned already, is out with someone else, or has been destroyed.

  3.3 Recall is by recall_archive_box. A scan of one named file takes a business day, costs about $15, and is to
  be preferred. Delivery of the box takes three business days and costs $45 each way. Same-day delivery costs
  $220 and is reserved for a demand from an auditor, a regulator or a court.

  3.4 A box is released only to the department that owns it, or with the written consent of that department's
  head. Seniority elsewhere in the company gives no right of access. Boxes are delivered to an office, never to a
  home, and go back within 30 days with nothing added or removed.

  3.5 A scan may stand in for the paper original once it has been checked for completeness and legibility, and
  the paper may then go after 90 days. Originals are always kept of sealed or notarized instruments, promissory
  notes, and anything in GOV-01.

  4 Suspension

  4.1 No record or copy is destroyed while it is relevant to a dispute, audit or investigation that has begun or
  can reasonably be foreseen. This overrides every period in clause 2. Counsel imposes and lifts such
  suspensions; the index only displays them.

  4.2 The absence of a flag in the index is not clearance. A person who knows of a brewing dispute must say so
  when destruction is proposed. A request to dispose of particular files early, or urgently, is itself to be
  reported to the Records Manager.

  5 Destruction

  5.1 Destruction is proposed on form RM-D, which lists each box with its series and trigger date,
  and requires the signatures of the owning department's head and the Records Manager, who may not
  be the same person as the proposer. Silence from a department head is not consent. The annual run
  takes place in the last week of April.

  5.2 A department may defer destruction once, for a year, on stating a business reason. That the material
  might come in useful is not one. Items of historical interest, such as the founders' first notebooks, may be
  transferred to the company's history collection instead.

  5.3 Paper is cross-cut shredded by the archive contractor, who issues a certificate. Electronic records are
  deleted from the system of record and left to age out of its backups. Certificates are kept permanently.

  5.4 A person who asks for a record that was duly destroyed is given the date, the series and the certificate
  number. No apology is called for. A record found to have been lost or destroyed early is reported within two
  business days, and is on no account to be recreated and passed off as the original.
tools:
  - name: look_up_retention_series
    description: >-
      Find the series in the retention schedule to which a kind of company record belongs, with its
      trigger, period and owning department. Returns the closest series, which may not be an exact fit.
    parameters:
      type: object
      properties:
        record_type: {type: string, description: "A plain description of the record, or a series code such as CON-01."}
        country: {type: string, enum: [US, IE, SG], description: "The country of the office that relies on it."}
      required: [record_type]
    returns:
      closest_series:
        - {code: CON-01, title: Executed contracts, trigger: expiry or termination, years: 6, owner: Legal}
        - {code: PRJ-03, title: Closed project files, trigger: project closure, years: 3, owner: originating department}
  - name: search_archive_index
    description: >-
      Search the descriptions of boxes in off-site storage. Shows each box's owner, whereabouts, disposal
      date and any suspension. The documents inside are not searched.
    parameters:
      type: object
      properties:
        keywords: {type: string, description: "Words likely to be in the box description, or a box number."}
        year: {type: integer, description: "A year that the contents should cover."}
      required: [keywords]
    returns:
      boxes:
        - {box: BX-00417, department: Operations, series: PRJ-03, contents: "Closed project files, 2024", location: in_storage, scanned: false, keep_until: "2027-12-31", suspended: false}
  - name: recall_archive_box
    description: >-
      Have an archived box delivered to an office, or one file in it scanned. The order is held until the
      requester's right of access has been confirmed.
    parameters:
      type: object
      properties:
        box: {type: string, description: "The box number from the index."}
        method: {type: string, enum: [scan_file, deliver, deliver_same_day], description: "How the contents are to be supplied."}
        requester: {type: string, description: "Name and department of the person who needs it."}
        purpose: {type: string, description: "Why it is needed and, for a scan, which file."}
      required: [box, method, requester, purpose]
    returns: {recall: RCL-0552, status: confirming_access}
