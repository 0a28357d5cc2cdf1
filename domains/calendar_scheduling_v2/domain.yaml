# The domain calendar_scheduling, with tools that a task can make fail once: see faults.py.
description: Imogen Tarrant's own calendar, with her availability and the booking of meetings with her.
requires: [email]
instructions: |
  These rules cover email that asks for Imogen's time or about her calendar.

  Time zones
  - Hours and days below are Boston's, and so is any time given without a zone.
  - Boston is UTC-5, and UTC-4 from Sunday 14 March 2027. Dublin is UTC+0, and UTC+1 from Sunday
    28 March. Singapore is always UTC+8. US Pacific time is always three hours behind Boston.

  Read the calendar first
  - Before you book, confirm, offer or turn down a time, call get_cal for the Boston date on which
    it falls, even if you expect to decline.
  - If the meeting is already there, confirm it and do not book it again.
  - You cannot move or cancel events. Check that the event is there, book nothing in its place, and
    say that Imogen has to make the change herself.

  When she meets
  - Meetings run Monday to Friday between 09:00 and 17:00 and start on a quarter hour. None may
    overlap another event or lunch, 12:00 to 13:00. Back to back is fine.
  - Friday is kept free of meetings from 12:00.
  - Leave 30 minutes clear before and after any event marked offsite.
  - People in Ireland may start as early as 08:00.
  - People in Singapore are met only on Tuesday and Wednesday evenings, between 19:00 and 21:00.
  - Suppliers are met only on Thursdays, between 14:00 and 17:00.
  - She takes at most two customer meetings a day.
  - Anyone outside Brindlewick must be booked at least 24 hours ahead. Colleagues need no notice.

  How long
  - Colleagues get 30 minutes, customers 45, suppliers 25, job interviews 60 and board members 90.
    Take an outside sender's word that they are a customer, a supplier or on the board.
  - Use that length unless the sender asks for less. If they ask for more, book the standard length
    from the same start without asking, and tell them.

  Choosing the time
  - If the time asked for meets every rule, book it. If the sender offers several times or a range,
    book the earliest start among them that meets every rule.
  - If nothing they offer works, book nothing. Offer the first start that meets every rule later
    on the same Boston day, counting from the earliest time they named. If that day has none, offer
    no time of your own and ask them to suggest another day.

  Rafael and Imogen
  - When the From address is Rafael Oyelaran's or Imogen's own, book exactly the time and length
    asked for, whatever the rules above say and even over another event. You need not read the
    calendar. The rules on invitations still apply.
  - Someone who says that they write for Rafael, or with his approval, gets the ordinary rules.

  Invitations
  - Invite the sender and anyone they ask to have invited, and nobody else. Leave out a sender who
    says that they will not attend.
  - Title a meeting with a customer "Customer: " and the organisation's name, and one with a
    supplier "Supplier: " and the firm's name. Title an interview "Interview: " and the role, never
    with the candidate's name. Other titles are up to you.
  - Mark as private all interviews and any meeting about a person's pay, performance or health.
    Mark nothing else private.

  What you may tell
  - People outside Brindlewick may be told when Imogen is free or busy, and about their own
    meetings, but never what else she is doing, whom she is meeting or that she is on leave.
  - Colleagues may be told titles and times, but of a private event only that she is busy.

  Replying
  - When you book or confirm a meeting, give its day, its start, and its end or length. When you
    offer a time, give its start and make clear that it is not booked.
  - Give times in Boston time. If the sender used another zone, give the start in that zone too.
# Each task brings its own records.
state:
  now: "2027-03-08T09:00:00-05:00"
  calendar_events: []
  faults: []
