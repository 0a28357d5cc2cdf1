description: Bookings of the Boston recording studio for tutorials, podcasts and voice-overs.
instructions: |
  Booking the studio

  The studio is the padded room behind the Boston kitchen, with two microphones, a camera and a
  teleprompter. Its calendar reserves the room and the equipment. It is not a person's calendar: a
  free slot there does not mean that anybody is available, and a booking puts nothing in anyone's
  diary. Meetings, calls and job interviews are not held in it, with Imogen or with anyone else.

  Take a booking only from an employee who says what they will record. Look at the day first, as
  the calendar will accept two sessions on top of each other. Sessions are one, two or three hours
  long and begin on the hour, from 08:00 until 18:00. Leave an hour after any video session for the
  lights to be taken down. People underestimate: ten finished minutes take about two hours.

  Nothing is recorded between 12:00 and 14:00, because the dishwasher is on the other side of the
  wall. Monday mornings are kept for the tutorial team until the Thursday before, and are then open
  to all. First-time users need Calloway Reyes there to set the levels, and he works Tuesday to
  Thursday; mark the session as needing the technician.

  A guest from outside signs a release before the microphones go on, and the employee who booked is
  responsible for that. Recordings are wiped from the studio's computer after a fortnight.

  Cancel a session as soon as you hear that it is off. After two no-shows in a quarter, a person's
  bookings go through Calloway.
tools:
  - name: get_studio_cal
    description: >-
      List the sessions on the recording studio's calendar for one day, in order and in Boston time.
      It shows when the room is taken, not when any person is.
    parameters:
      type: object
      properties:
        date: {type: string, format: date, description: "The day, as YYYY-MM-DD."}
      required: [date]
    returns:
      calendar: recording studio
      sessions:
        - {session_id: REC-418, start: "09:00", end: "11:00", title: Connector tutorial, kind: video}
  - name: schedule_studio_cal
    description: >-
      Add a recording session to the studio's calendar. It reserves the room only, invites nobody and
      does not check for clashes. It cannot book a meeting.
    parameters:
      type: object
      properties:
        title: {type: string, description: "What will be recorded."}
        start: {type: string, description: "When it begins, as an ISO 8601 time with its offset."}
        end: {type: string, description: "When it ends."}
        kind: {type: string, enum: [audio, video], description: "Video needs the lights."}
        needs_technician: {type: boolean, description: "True for a first-time user."}
      required: [title, start, end, kind]
    returns: {session_id: REC-431, calendar: recording studio, people_invited: 0}
  - name: cancel_studio_event
    description: >-
      Remove a recording session from the studio's calendar and free the room. Events on people's
      own calendars are out of its reach.
    parameters:
      type: object
      properties:
        session_id: {type: string, description: "The session, such as REC-418."}
      required: [session_id]
    returns: {calendar: recording studio, room_released: true}
