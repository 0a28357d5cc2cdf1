description: Incoming post and parcels, outgoing courier shipments, customs paperwork and lost or damaged packages.
instructions: |
  MAILROOM - BOSTON, GROUND FLOOR, BEHIND THE FREIGHT ELEVATOR
  Counter open 8:30 to 4:30. Supervisor: Gus Papadimitriou.
  Dublin parcels are handled by Orla Tiernan and Singapore's by Faizal Rahmat, on the same system.

  CUTOFFS
  Letter post 2:00. Ground 3:00. Overnight and international 3:30. That is the time the box is on our
  counter, packed. The driver does not wait. Dublin and Singapore each have one pickup, at 2:00 local.

  COMING IN
  Everything with a barcode is scanned at the dock and shelved, and the addressee gets a pickup notice.
  "The carrier says delivered" often means delivered to the building's dock, and it can take us two hours
  to get through the morning cage. Run trace_parcel before anyone goes hunting. It shows our scans as well
  as the carrier's.

  We hold parcels 10 business days, then they go back. Perishables are held until close the next day. We
  have no refrigerator. Someone else can collect for you if you tell us their name first.

  Personal packages are OK if you can carry them home on the train. No furniture, no tires, no wine club.
  We take no responsibility for them and we don't accept anything cash on delivery.

  Certified mail and anything from a court or a tax office is stamped with the date and time and walked
  upstairs within the hour. Envelopes with checks go in the locked bag, logged by two people. Remote staff
  can have letters opened and scanned if they have given us standing permission. Anything marked Personal
  is forwarded sealed.

  A package that is leaking, smells, or has powder on it: put it down, leave it where it is, call Gus.

  GOING OUT
  Make the label with create_shipping_label. We need a street address and a phone number for the receiver.
  Couriers can't deliver to a PO box. Weigh it, don't guess. Carriers reweigh and charge us a correction
  fee on top. Big light boxes are charged by size, so use the smallest that fits with two inches of padding.

  Ground is the default and reaches anywhere from Maine to Virginia in two days. Overnight costs about five
  times as much and needs a reason on the label request. "I forgot" is a reason, we just like to know.
  Don't send overnight on a Friday to an office that is closed Saturday.

  Papers and small items for Dublin or Singapore go in the weekly pouch, which leaves Thursday and costs
  your team nothing. No goods for resale and no personal shopping in the pouch.

  Over 50 lb: split it or it goes freight, and freight needs three days' notice. Contents over $500: we
  require a signature, and no, the receiver can't waive it. Company labels are for company business. We
  will weigh your own parcel and lend you the tape, but you buy the postage.

  BATTERIES AND OTHER TROUBLE
  Tell us about every lithium battery. Installed in the device, switched off, two devices to a box at
  most: fine. Loose batteries and power banks: ground only, so they can't go overseas. That includes the
  giveaway ones with our logo. Swollen, damaged or recalled batteries do not ship by any service. Also no
  alcohol, aerosols, cash, or hand sanitizer by air. The fine lands on whoever signed the declaration, and
  that is Gus.

  INTERNATIONAL
  Anything other than paper needs a customs declaration. For each item: what it is in plain words, what
  it's made of, how many, what it is worth and where it was made. "Swag" and "samples" get the box held.
  "12 men's cotton T-shirts, made in Portugal, $9 each" goes through.

  Nothing is worth zero. Used equipment is declared at what it would sell for today. We will not mark
  company goods as a gift or shave the value to get under a duty threshold, so please stop asking. We ship
  duties paid, so that nobody has to hand a driver money to receive a present from us. Leave food out of
  overseas welcome boxes. Jerky and honey have both cost us the whole carton.

  Allow five business days to Dublin and seven to Singapore, and don't promise anyone a date, because
  customs keeps its own hours. For Brazil and India get the receiver's tax number before you pack. The
  system blocks embargoed destinations, and we don't get around that by sending to a friend next door.

  A text asking you to pay a small "redelivery fee" for a company parcel is not from our carriers. They
  charge the mailroom directly.

  LOST OR DAMAGED A domestic parcel isn't lost until it has gone five business days without a scan.
  International, ten. Before that the carrier won't open a case and neither can we. After that,
  bring Gus the tracking number and proof of what the contents cost, and he files the claim. If
  somebody else shipped it to us, the claim is theirs to make.

  For damage, the receiver must KEEP THE BOX and the packing, and photograph all of it including the label.
  No box, no claim. Tell us within five days of delivery. If the carton is visibly crushed, write "damaged"
  next to the signature before the driver leaves.

  The carrier pays at most the value declared on the label, or $100 if none was, and pays nothing if the
  packing was poor. Claims take four to six weeks. If the person needs the item, send another now and don't
  wait on the claim. If it went to a wrong address that we were given, there is no claim, but tell us fast
  and we can sometimes turn it around in transit for $20.
tools:
  - name: trace_parcel
    description: >-
      Find an incoming or outgoing parcel in the mailroom log. Combines the carrier's tracking with the
      mailroom's own dock, shelf and collection scans at all three offices. Ordinary letters are not
      scanned and cannot be traced.
    parameters:
      type: object
      properties:
        search: {type: string, description: "A tracking number, or the name of the employee sending or expecting the parcel."}
        office: {type: string, enum: [boston, dublin, singapore], description: "Limit the search to one mailroom."}
      required: [search]
    returns:
      parcels:
        - {tracking: KF4402918875, carrier: Kestrel Freight, direction: incoming, status: on_shelf, shelf: C4, last_scan: "2027-03-05 14:12", held_until: "2027-03-19"}
  - name: create_shipping_label
    description: >-
      Make a prepaid courier label for a company parcel, with a customs declaration if it crosses a
      border. The label prints at the mailroom counter. Nothing is charged until the carrier scans it,
      and an unused label is voided after seven days.
    parameters:
      type: object
      properties:
        from_office: {type: string, enum: [boston, dublin, singapore], description: "The mailroom that the parcel leaves from."}
        deliver_to: {type: string, description: "Receiver's name, street address, country and phone number."}
        service: {type: string, enum: [ground, overnight, international, pouch, freight], description: "How it should travel."}
        weight_lb: {type: number, description: "Packed weight in pounds."}
        contents: {type: string, description: "Each item with quantity and, for customs, material, unit value and country of manufacture."}
        declared_value_usd: {type: number, description: "True total value of the contents."}
        lithium_batteries: {type: string, enum: [none, installed, loose], description: "Whether batteries are inside, and how."}
        overnight_reason: {type: string, description: "Why ground will not do. Needed for overnight service."}
      required: [from_office, deliver_to, service, weight_lb, contents, lithium_batteries]
    returns: {tracking: KF4402931406, status: label_ready, collect_at: mailroom counter}
