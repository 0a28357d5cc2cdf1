description: The weekly release train, change freezes, hotfix exceptions, release notes and deprecations.
instructions: |
  How code gets out
  =================

  We ship the platform on a train, once a week. The train does not wait. If a change misses it, there
  is another in seven days, and that fact has prevented more bad Friday nights than any test suite.
  Each train has a conductor, drawn in rotation from the senior engineers. Yevgenia Marchetti owns the
  process and settles arguments about it.

  Timetable
  ---------

  The branch is cut on Monday at 17:00 UTC. It soaks in staging through Tuesday, against a replay of
  the previous week's workload. On Wednesday it goes to ring 0 (our own internal pipelines) and then
  ring 1 (5% of production). On Thursday it goes to ring 2, which is everyone else, one region at a
  time. Nothing rolls forward on Friday or at the weekend. Rolling back is allowed at any hour and
  needs nobody's approval.

  A ring must run for four hours without tripping a guard before the next begins. The guards are run
  failure rate up by 0.2 points, p95 start delay up by 15%, or any mismatch at all in row counts. A
  tripped guard halts the train. If it has not restarted by Thursday noon UTC, that train is
  cancelled and its changes ride the next one.

  "Has it shipped?"
  -----------------

  Use get_release_train, and be exact in passing on what it says. Merged means that it is on a future
  train. Ring 1 means that nineteen in twenty tenants do not have it. And code that has reached ring 2
  may still be dark behind a flag, which the product manager turns on separately. Call a change
  released only if the train is complete and the flag is on or there is none. For anything short of
  that, name the train it is expected on and say that trains are sometimes cancelled; about one in
  nine was last year.

  Getting on late
  ---------------

  After the cut, the only way aboard is request_release_exception. There are three kinds.

  A cherry-pick adds a fix to the train now in staging. It has to repair a regression that this same
  train introduced. The conductor decides. It restarts the soak, so after Tuesday 12:00 UTC we would
  sooner revert the offending change than patch it.

  A hotfix goes to production between trains. It is for data being corrupted or lost, an exploitable
  vulnerability, or a core function broken with no workaround. It needs the conductor and one
  engineering director, neither of whom may be its author. It still passes through every ring, with
  the waits cut to thirty minutes.

  A freeze waiver is covered below and is Yevgenia's decision alone.

  A demo, a launch date or a promise someone made on a call is not grounds for any of the three. Nor
  is "it's a one-line change"; the two longest outages in our history were one line each. Every
  request has to say how the change would be undone, and "fix forward" is not a way of undoing it.
  Database migrations never travel as exceptions. They go in two steps on separate trains, first
  adding and later removing, so that last week's code can always run on this week's schema.

  Going backwards ---------------

  Whoever sees a guard trip, or has good reason to think that the train is doing damage, rolls it
  back first and investigates second. We roll back the whole train and never single changes, since
  last week's build is the only other combination that has been tested. The change at fault is
  reverted on the main branch by its author, or by the conductor if the author is asleep, and may
  ride again only with a test that would have caught it. Nobody is blamed for a rollback that proves
  needless. Notes already published for a withdrawn train are struck through, not removed, as people
  may have acted on them.

  The on-premises agent can't be rolled back by us, because it runs on other people's machines. It
  therefore ships monthly, from a train that has been in ring 2 for at least two weeks, and the
  platform must keep working with the last six agent versions.

  Freezes
  -------

  No train runs in the week of US Thanksgiving or from December 18 to January 4. A freeze also starts
  automatically when a region has spent its monthly error budget, and lasts until the budget recovers
  or the review's top actions are done. Flag changes count as releases during a freeze. Hotfixes that
  meet the bar above are exempt; anything else needs the waiver. The first train after a freeze is
  twice the usual size, so keep risky work off it if you can.

  Release notes
  -------------

  Any change that a user could notice needs an entry, added through add_release_note before the
  Tuesday soak ends. Write it from the outside: "Incremental loads no longer skip rows that share a
  timestamp", and not "Fix cursor comparison". "Various improvements" will be sent back. If a bug
  produced wrong data, the note must give the versions affected and how to tell whether you were hit,
  however embarrassing that is. Notes for vulnerability fixes are held until ring 2 is complete.

  Versions and taking things away
  -------------------------------

  Trains are numbered by year and week, so 27.10 is the tenth of 2027. The command-line client and
  the SDKs use semantic versions, because people pin them. A published version number is never reused;
  a bad one is withdrawn and followed by the next patch.

  Removing or changing public behaviour requires a deprecation note first: twelve months ahead for an
  API version, six for a connector or a configuration key, and 30 days for anything labelled beta. The
  period runs from the day the note is published, not the day we made up our minds. The note must name
  the replacement. A changed default is a breaking change, and so is a stricter validation that
  rejects something we used to accept. The only shortcut is when a third party shuts down the API that
  a connector depends on, in which case we pass on as much warning as we were given.
tools:
  - name: get_release_train
    description: >-
      Show where a weekly platform release has got to, who is conducting it and whether a freeze is in
      force. Given a change number instead, find the train that carries that change and the state of
      its feature flag. With neither, show the current train.
    parameters:
      type: object
      properties:
        train: {type: string, description: "A train number in year.week form, such as '27.10'."}
        change: {type: string, description: "A merged change to trace, such as CHG-18204."}
      required: []
    returns: {train: "27.10", stage: open_for_merges, branch_cut: "2027-03-08T17:00:00Z", conductor: Anouk Brightwater, guards_tripped: [], freeze: null, previous_train: {train: "27.09", stage: complete}}
  - name: request_release_exception
    description: >-
      Ask for a change to ship outside the normal train rules. The approvers for that kind of
      exception are notified, and paged in the case of a hotfix. The request itself merges nothing and
      starts no rollout.
    parameters:
      type: object
      properties:
        kind: {type: string, enum: [cherry_pick, hotfix, freeze_waiver], description: "The exception wanted."}
        change: {type: string, description: "Number of the reviewed change."}
        author: {type: string, description: "The engineer who wrote it and will watch it roll out."}
        harm_of_waiting: {type: string, description: "What goes wrong, and for whom, if it takes the next ordinary train."}
        rollback_plan: {type: string, description: "How the change would be undone and how long that takes."}
      required: [kind, change, author, harm_of_waiting, rollback_plan]
    returns: {exception: RX-0417, status: awaiting_approval, approvers_notified: true}
  - name: add_release_note
    description: >-
      Attach a changelog entry to a change. The conductor reads it during the soak, and it appears in
      the public changelog when the train carrying the change has finished rolling out.
    parameters:
      type: object
      properties:
        change: {type: string, description: "The change that the entry describes."}
        section: {type: string, enum: [added, changed, fixed, deprecated, removed, vulnerability], description: "Changelog heading under which it belongs."}
        entry: {type: string, description: "One to three sentences on what a user will notice and anything they must do."}
        removal_date: {type: string, description: "For a deprecation, the earliest date of removal, as YYYY-MM-DD."}
        replacement: {type: string, description: "For a deprecation, what to use instead."}
      required: [change, section, entry]
    returns: {note_id: RN-2958, status: awaiting_conductor}
