description: Repairs, heating and cooling, cleaning, door badges, desks, parking and contractors' access at the three offices.
instructions: |
  Looking after the offices

  We rent all three of our spaces, and what we can fix depends on the lease. Here is how each
  building works, followed by the things that are the same everywhere.

  BOSTON (floors 6 and 7; office manager Hollis Greenbaum)
  The landlord looks after lifts, washrooms, windows and the central air plant. We look after
  everything inside our own doors. Heating and cooling run from 07:00 to 19:00 on weekdays; outside
  those hours the landlord charges $95 an hour per floor and wants a day's notice, so it isn't
  worth ordering for fewer than ten people. The south side of 7 overheats on bright afternoons. The
  blinds help, the thermostat doesn't, and window film is being fitted in May.

  We have eighteen garage spaces. Two are accessible bays, assigned on need, and the rest go by
  lottery each quarter with no weighting for rank. Spaces can be lent to a colleague but not sold.
  The bike cage is on level P1. Furniture and anything on a trolley must use the freight lift, before
  08:00 or after 17:00.

  DUBLIN (second and third floors; office manager Niamh Costigan)
  The building is a protected structure. Nothing may be drilled, glued or screwed into the original
  walls or joinery without consent, which takes about eight weeks, so whiteboards are freestanding.
  The sash windows open but must be latched at night or the alarm will not set. Whoever leaves last
  sets it, and a false call-out costs us EUR 120. There is no parking. The lift is small and fails a
  few times a year; when it does, tell Niamh at once, as two colleagues cannot use the stairs and
  need to know before they set out.

  SINGAPORE (level 19; office manager Farah Iskandar)
  This is a serviced floor, so the operator does all repairs and we may not bring in our own trades.
  Raise the work order as usual and Farah passes it on. Cooling shuts off at 18:30 and at weekends.
  Please keep the terrace door closed, since humid air condenses on the vents and drips on desks.
  Food left out overnight brings ants within a day. Lost tower passes are replaced by the building
  for SGD 30, which we pay.

  REPORTING A FAULT
  Use create_facilities_work_order with the site, the floor and something to find the spot by, such
  as the number on the nearest desk. "The tap is dripping" could be any of eleven taps.

  Emergency means that damage is happening now or that we can't secure the office: running water,
  a power cut, an outside door that won't lock. Someone attends within two hours, day or night. Urgent
  means that part of the office can't be used, such as a blocked toilet or a dead bank of sockets, and
  is dealt with by the next working day. The rest is routine and is done on the handyperson's
  Thursday round. A stain spreading on a ceiling tile is an emergency even when it's small. Anyone
  who smells gas or burning should get out and ring the emergency services before writing to us.

  TOO HOT, TOO COLD
  We aim for 21 to 23 degrees Celsius in Boston and Dublin, and 23 to 25 in Singapore. Within those
  ranges we don't adjust for one person, because the next message is always from their neighbour.
  Three reports from one zone in a week gets a data logger put there. Desk fans and blankets are in
  the store cupboard. Personal heaters are banned by all three leases.

  BADGES
  Use manage_door_badge. Suspend a lost badge straight away, even if it's probably in another coat;
  a suspended badge can be restored within seven days. Replacements are collected in person from
  the office manager and are never handed to a colleague. Staff badges open the home office at all
  hours. For a visit to another office, add that site with an end date. Communications cupboards and
  the Finance store need the room owner's say-so and can't be added from here.

  Door records exist to secure the building. We don't give them to managers who want to know how
  often someone comes in, and that has been tested at the highest level.

  DESKS
  People who come in three or more days a week get a desk of their own, and everyone else uses the
  unassigned ones by the kitchen. Team moves happen on the last Friday of the month, on ten days'
  notice from the team's head. Please don't let people shift furniture themselves, as the desks are
  cabled together underneath. Lockers left unopened for ninety days are emptied after two warnings.
  The parents' room and the quiet room are never used as overflow, however full we are.

  VISITORS' PASSES AND AFTER-HOURS GATHERINGS
  Visitors sign in at reception, wear a paper pass that opens nothing, and stay with their host.
  Children may come in with a parent for part of a day, but not into the store rooms. An evening
  gathering of more than forty people needs the office manager's agreement two weeks ahead, because
  the landlord will insist on a guard and we will need an extra clean. No candles, and no glitter.

  TRADESPEOPLE
  Nobody works on the premises without a work order, and the Boston landlord wants their paperwork
  48 hours beforehand. They are escorted throughout. Drilling and painting happen outside office
  hours. If someone turns up unannounced to "service the extinguishers" or "read the meter", they
  wait in the lobby until the office manager has rung their firm.

  KITCHENS, DOGS AND LOST PROPERTY
  Fridges are cleared every Friday at 16:00, containers and all. Cleaners don't touch anything on a
  desk, and take only what is in a bin or labelled as rubbish. Complaints about cleaning come to us,
  not to the cleaner. Dogs are welcome on Boston's sixth floor on Fridays, and the seventh stays free
  of them for people with allergies; the other two landlords don't allow pets. Assistance dogs go
  anywhere, any day. Lost property is held for thirty days, with wallets and keys in the safe.
tools:
  - name: create_facilities_work_order
    description: >-
      Report a building fault or ask for a job such as a desk move, extra cleaning or out-of-hours
      cooling. The office manager assigns it to our handyperson, the landlord or a contractor. If an
      open order already covers the same spot and trade, the report is added to that one.
    parameters:
      type: object
      properties:
        site: {type: string, enum: [boston, dublin, singapore], description: "Which office."}
        location: {type: string, description: "Floor and nearest desk number or landmark."}
        trade: {type: string, enum: [plumbing, electrical, heating_cooling, doors_locks, lift, furniture, cleaning, pests, other], description: "The kind of work involved."}
        urgency: {type: string, enum: [emergency, urgent, routine], description: "Emergency calls someone out at any hour."}
        problem: {type: string, description: "What is wrong or wanted, and when it was noticed."}
        reported_by: {type: string, description: "Work address of someone who can point it out."}
      required: [site, location, trade, urgency, problem]
    returns: {work_order: WO-6194, status: with_office_manager, merged_with_existing: false}
  - name: manage_door_badge
    description: >-
      Suspend, restore or replace an employee's door badge, or let it open another office for a limited
      period. Door readers pick up the change within five minutes. Gives no entry history and cannot
      open restricted rooms.
    parameters:
      type: object
      properties:
        holder_email: {type: string, description: "Work address of the badge holder."}
        action: {type: string, enum: [suspend, restore, replace, add_site], description: "Replacing a badge cancels the old one permanently."}
        site: {type: string, enum: [boston, dublin, singapore], description: "The office to add, or where a replacement will be collected."}
        until: {type: string, format: date, description: "Last day of access to an added site, as YYYY-MM-DD."}
      required: [holder_email, action]
    returns: {change_id: BDG-2750, applied: true, readers_updated_within_minutes: 5}
