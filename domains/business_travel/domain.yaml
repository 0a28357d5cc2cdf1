description: Flights, rail and hotels for employees' work trips, including cabin rules, nightly caps, destination risk and disrupted journeys.
instructions: |
  # Travelling for Brindlewick

  Trips are booked through our agency, Larkspur Travel, so that we know where people are when
  something goes wrong and can reuse the value of cancelled tickets. Saoirse Whelan manages the
  programme. This page deals with transport and lodging only; a trip request reserves nobody's time
  at the other end.

  ## Before searching
  Get the traveller, the cities, the dates, the purpose and the latest time by which they must
  arrive. Names must match the passport, and the agency takes them from the traveller's own profile.
  Do not collect passport numbers or dates of birth by email.

  Book domestic trips 14 days ahead and international ones 21. Later requests are accepted with a
  reason; last year they cost us 41% more on average. The line manager approves trips up to $3,000
  in total, and the department head anything dearer. Purely internal visits between our offices
  should last at least three working days for Dublin and five for Singapore, to be worth the flight.

  ## Air
  Run search_travel_fares and start from the lowest logical fare: the cheapest that includes a cabin
  bag, has at most one stop and arrives in time. A traveller may choose anything within $150 of it,
  or $300 between continents. Nobody is required to take a connection that adds over three hours, a
  departure before 06:00, or a basic fare that cannot be changed.

  Cabin depends on the longest single flight, and not on job title:
  - under 8 hours: economy. Boston to Dublin falls here, in both directions;
  - 8 to 14 hours: premium economy;
  - over 14 hours, or over 20 hours' total flying one way: business. Boston to Singapore qualifies.

  A documented medical need overrides the list. It is recorded in the travel profile, and the
  traveller should not be asked to explain it again. People keep their airline miles and may upgrade
  with them, but loyalty status does not justify a dearer flight. Buy refundable tickets only when
  the trip is more likely than not to move. No more than three members of the executive team, or
  twelve employees, may be on one aircraft.

  ## Rail and road
  Boston to New York is by train unless the traveller is connecting to a flight. Elsewhere, prefer
  rail when it takes under four hours. Hire a car only where it is cheaper than taxis, midsize or
  smaller. No one drives straight after an overnight flight. We would much rather pay for the taxi.

  ## Hotels
  Nightly caps before tax: Boston $310, New York and San Francisco $360, Dublin EUR 230, London
  GBP 260, Singapore SGD 380, and $220 elsewhere. search_policy_hotels marks our negotiated
  properties, which include breakfast and can be cancelled until the afternoon of arrival. A
  conference's own hotel may exceed the cap by a fifth. When a city is sold out, Saoirse can lift
  the cap; do not send someone an hour out of town to stay under it.

  Colleagues are never asked to share a room. Holiday rentals are allowed for stays over seven
  nights, whole apartments only. Anyone landing before 08:00 from a long-haul flight may have the
  room from the night before. A traveller who feels unsafe in a hotel should move first and tell us
  afterwards.

  ## Destination risk
  For any country where we have no office, call check_destination_risk before requesting the trip.
  Levels 1 and 2 need nothing more. Level 3 needs Saoirse's approval and a briefing from the
  assistance provider. We do not travel to level 4, and a connection through such a country counts.
  The advisory also notes local laws that bear on women and LGBTQ travellers. Pass those on to every
  traveller alike, without guessing to whom they apply. Anyone may decline a trip on safety grounds
  without giving details. Many countries want six months left on a passport, so mention it early.

  ## Requesting the booking
  submit_trip_request holds the chosen fare for up to 24 hours and asks the approver. A hold is not
  a ticket. Tell the traveller that the price can change, and that they are booked only when the
  agency's itinerary shows a ticket number. If the profile holds an unused ticket on the same
  airline, the agency applies it first.

  ## Adding a holiday
  Up to five personal days may be attached to a trip. The agency prices the business-only itinerary
  on the day of booking, and the traveller pays anything above it, along with the extra nights. If
  the longer stay makes the fare cheaper, the saving is not paid out. Companions book and pay for
  themselves. Our emergency assistance does not extend to them or to side trips.

  ## Groups and lost bags
  Ten or more people going to one place are a group, and Saoirse negotiates their fares and rooms
  together, ideally twelve weeks out. Do not submit them one by one, as each booking pushes up the
  price of the next. Room blocks carry a penalty if under 80% is used, so she needs names before she
  signs. One checked bag is included for trips over three nights. If it goes missing, the traveller
  must get a reference from the airline's desk before leaving the baggage hall. Laptops stay in the
  cabin, even when a bag is taken at the gate.

  ## When it goes wrong
  A stranded traveller should ring Larkspur's 24-hour line, printed on the itinerary. An agent can
  rebook them in minutes, whereas a new request from here would wait for approval. If they cannot get
  through in half an hour, they may buy the cheapest reasonable way onward, or a room, themselves.
  Warn them against skipping a leg: the airline will cancel the rest of the ticket. A trip that is
  called off must be cancelled before departure, since a no-show forfeits the whole fare.
  Statutory compensation for a delay belongs to the traveller, who was the one stuck in the airport.
tools:
  - name: search_travel_fares
    description: >-
      Search the agency's air and rail fares for a work trip. Marks the lowest logical fare and
      whether each option is within policy. Nothing is reserved.
    parameters:
      type: object
      properties:
        origin: {type: string, description: "Departure city or airport code."}
        destination: {type: string, description: "Arrival city or airport code."}
        depart_on: {type: string, format: date, description: "Outbound date at the origin, as YYYY-MM-DD."}
        return_on: {type: string, format: date, description: "Return date. Omit for one way."}
      required: [origin, destination, depart_on]
    returns:
      fares:
        - {fare_id: F-81A, cabin: economy, stops: 0, total_usd: 742, lowest_logical: true, in_policy: true}
        - {fare_id: F-81D, cabin: premium_economy, stops: 0, total_usd: 1486, lowest_logical: false, in_policy: false}
  - name: search_policy_hotels
    description: List available hotels near a place, with nightly rates compared against the city's cap.
    parameters:
      type: object
      properties:
        near: {type: string, description: "An address, venue or Brindlewick office, with its city."}
        check_in: {type: string, format: date, description: "First night, as YYYY-MM-DD."}
        nights: {type: integer, minimum: 1, description: "Length of the stay."}
      required: [near, check_in, nights]
    returns:
      hotels:
        - {rate_id: H-2204, name: The Corrin, walk_minutes: 7, nightly_usd: 208, negotiated: true, within_cap: true}
  - name: check_destination_risk
    description: Get the assistance provider's risk level, from 1 to 4, and its health and local-law notes for a country.
    parameters:
      type: object
      properties:
        country: {type: string, description: "Country to be visited or passed through."}
      required: [country]
    returns: {level: 1, reviewed: "2027-02-22", notes: [Take normal precautions against theft at transport hubs.]}
  - name: submit_trip_request
    description: >-
      Hold a fare and hotel rate for an employee and route the trip to their approver. The agency
      issues tickets after approval.
    parameters:
      type: object
      properties:
        traveller_email: {type: string, description: "Work address tied to the travel profile."}
        purpose: {type: string, description: "Why the trip is needed, and the reason for any departure from policy."}
        fare_id: {type: string, description: "The chosen option from a fare search."}
        rate_id: {type: string, description: "The chosen hotel rate, if staying overnight."}
      required: [traveller_email, purpose, fare_id]
    returns: {trip_id: TRIP-5526, status: held_for_approval, hold_expires: "2027-03-09T09:00:00-05:00"}
