description: The engineers' pager rota, with who is on call on a given day and swaps of shifts.
instructions: |
  The pager rota

  Three rotas carry the pager: ingest, control_plane and data_stores. Each has a primary and a
  secondary at all times. The rota is a calendar of shifts, and only engineers who have finished
  their shadowing appear on it. Imogen is not one of them. It shows nothing of her day or of anyone's
  meetings, and an entry made here invites nobody: it only changes whose phone rings.

  Shifts follow the sun. Singapore covers 00:00 to 08:00 UTC, Dublin 08:00 to 16:00 and Boston the
  rest. All times on the rota are in UTC and do not move with the clocks, which catches people out in
  March and October.

  When an engineer asks for cover, read that day's rota, and get a yes from the person who will take
  the shift before you enter it. "I'm sure she won't mind" is not a yes. An override may cover part
  of a shift, in whole hours. Nobody may be primary and secondary together, hold two shifts in a row,
  or carry the pager on more than seven days out of any fourteen.

  Someone who was paged for over two hours during their night off is owed the next shift free. Their
  manager finds the cover in that case, not they. Public holidays are shared out each December by
  Anselm Okonjo, and swaps of those go through him so that the tally stays fair.

  Do not tell anyone outside the company who is on call. If a day shows a gap, tell Anselm the same
  hour, since pages in a gap go straight to the head of engineering.
tools:
  - name: get_oncall_cal
    description: >-
      List the shifts on the engineers' on-call calendar for one day, in order and in UTC. It holds
      no meetings, and says nothing about whether Imogen is free.
    parameters:
      type: object
      properties:
        date: {type: string, format: date, description: "The UTC day, as YYYY-MM-DD."}
        rota: {type: string, enum: [ingest, control_plane, data_stores], description: "Leave out for all three."}
      required: [date]
    returns:
      calendar: pager rota
      shifts:
        - {rota: ingest, start: "00:00", end: "08:00", primary: Wen Jiahui, secondary: Arun Pillai}
        - {rota: ingest, start: "08:00", end: "16:00", primary: Ciara Devane, secondary: Oskar Bielak}
        - {rota: ingest, start: "16:00", end: "24:00", primary: Dell Whitaker, secondary: Noor Haddad}
  - name: schedule_oncall_cal
    description: >-
      Add an override to the on-call calendar, so that pages go to another engineer for some hours.
      It books no meeting and sends no invitation.
    parameters:
      type: object
      properties:
        rota: {type: string, enum: [ingest, control_plane, data_stores], description: "Whose pager."}
        start: {type: string, description: "When the cover begins, as an ISO 8601 time in UTC."}
        end: {type: string, description: "When it ends."}
        engineer: {type: string, description: "Work address of the engineer who agreed to cover."}
        level: {type: string, enum: [primary, secondary], description: "Primary by default."}
      required: [rota, start, end, engineer]
    returns: {override_id: OVR-930, calendar: pager rota}
