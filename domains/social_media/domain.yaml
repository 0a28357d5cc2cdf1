description: Posts on Brindlewick's public social channels, and mentions or impostor profiles that need attention.
instructions: |
  Social playbook (the short version)
  Questions to Juno Castellanos. Outside Boston hours, Fintan Mulqueen in Dublin has the keys.

  ~ What we sound like in a post ~

  Like an engineer showing a colleague something useful. Lead with the thing itself: the chart, the
  four lines of config, the surprising number. We are never "thrilled to announce". One emoji at
  most, two hashtags at most, and capitalise each word in a hashtag so that screen readers can say
  it. We don't do memes about other people's outages. Our turn will come, and they will remember.

  We run three channels. The professional feed takes up to 1,300 characters and gets one post each
  weekday. The microblog takes 280 and gets up to three. The video channel gets something when we
  have something. Requests to open a profile on a new network, or a separate one for a team or an
  office, get a no: an abandoned profile with our name on it is the first thing a prospect finds.

  ~ Getting something posted ~

  Anybody can suggest a post, and queue_social_post is the way in. It makes a draft; one of us edits
  it and picks the slot. Allow three working days. The requester's preferred day is a preference, and
  we do bump things. A draft that depends on news not yet out must carry a not-before date, because
  we fill gaps in the week by pulling drafts forward.

  Every image needs alt text that says what it shows ("Throughput doubles after batching is turned
  on", not "graph"). Every video needs captions that a human has corrected. Screenshots come from the
  demo workspace only. Zoom in on office photos before you submit them: we have had to pull one for a
  legible whiteboard and another for a door badge. Everyone recognisable must have agreed to appear,
  and we never post children, even at the family picnic, even when the parent asks.

  A comparison with a named competitor needs a published, repeatable benchmark behind it. "Fastest"
  and "only" need the same. We don't post about elections, and we mark a public holiday or an
  awareness day only when we actually did something for it.

  ~ When people talk about us ~

  Most mentions need nothing. When someone forwards you one, think about which of these it is.

  Praise: lovely. Flag it if it's detailed enough to reshare; we ask the author first.

  Criticism: it stays up, including under our own posts. We answer once, with facts, and don't go a
  second round. Flag it if it is wrong on a checkable point or is picking up speed, which for a
  company our size means about 50 reshares in an hour or an author with over 20,000 followers. Please
  don't rally colleagues to pile in. Twelve employees defending us looks exactly like what it is.

  Abuse: slurs, threats, or somebody's home address. We hide it, keep a screenshot and report it.
  If the target is one of our people, flag it right away whatever the reach, and don't forward the
  post to them to ask whether they've seen it.

  Impostors: profiles that use our name or an executive's face, usually to push a coin or a fake
  job. Flag the profile's own address as well as the post, since networks act on profiles. Don't
  message it or warn it. Takedowns take two to five days. An obvious, labelled parody isn't an
  impostor and we leave it be.

  All four go through flag_social_mention. The reach figure can be rough.

  ~ Resharing other people's stuff ~

  Using the network's own reshare button is fine. Downloading someone's diagram and posting it as
  ours with "credit to the creator" is not; we need their yes, in writing, and their handle in the
  post. Read a month of a stranger's feed before suggesting that we amplify them. Music on videos
  comes from our licensed library, whatever is trending, because the tracks that networks offer to
  individuals aren't cleared for companies.

  ~ Who gets the keys ~

  Four people can publish, all through the scheduling tool and all with hardware keys. Nobody gets a
  channel's password, not for a conference takeover and not an agency. Guests send us their photos
  and we post them. Messages warning that our page "will be deleted in 24 hours for a copyright
  violation", or offering to sell us a verification badge, arrive weekly and have never once come
  from a network. Real notices show up inside the tool. Flag the sender as an impostor and leave the
  link alone.

  ~ Going quiet ~

  During a major outage of ours, or a tragedy in one of our three cities, a perky scheduled post does
  real damage. pause_social_queue stops everything that hasn't gone out. You don't need permission
  and nobody will be annoyed if it turns out to have been unnecessary. Start with 12 hours. It
  doesn't remove anything already published, and only Juno or Fintan can end a pause early.

  If a published post has a typo, we live with it. If it has a wrong fact, we delete it and post the
  right one with a note saying that we did. Quiet deletions get screenshotted.

  ~ Personal profiles and paid posts ~

  Your profile is yours. We never require anyone to share company posts and we don't track who does.
  If you do praise the product, say in that post that you work here; a line in your bio isn't enough
  for the advertising regulators. The same goes for creators. We pay for a few tutorials a year, each
  labelled as paid in its first line, and the creator keeps the right to say what they didn't like.
  Offers of followers, engagement pods or unlabelled "organic placements" can be declined on sight.
  So can giveaways of the like-and-share kind, which count as regulated promotions in more places
  than we can write rules for.
tools:
  - name: queue_social_post
    description: >-
      Add a draft to the editorial queue for one of Brindlewick's public social channels. Nothing is
      published until a social editor has reviewed the draft and given it a slot.
    parameters:
      type: object
      properties:
        channel: {type: string, enum: [professional_feed, microblog, video], description: "Where the post should appear."}
        copy: {type: string, maxLength: 1300, description: "Proposed text of the post, within the channel's length limit."}
        media_url: {type: string, description: "Link to the image or captioned video, if there is one."}
        alt_text: {type: string, description: "What the image shows. Needed whenever an image is attached."}
        not_before: {type: string, description: "Earliest date on which the post may be public, as YYYY-MM-DD."}
        suggested_by: {type: string, description: "The colleague the editors should go to with questions."}
      required: [channel, copy, suggested_by]
    returns: {draft_id: SOC-3316, status: awaiting_edit, drafts_ahead: 7}
  - name: flag_social_mention
    description: >-
      Bring a public post or profile to the social team's attention. The page is captured as it now
      stands in case it is later deleted. Abuse and impostor flags alert whoever is covering the
      channels; the others join the daily review.
    parameters:
      type: object
      properties:
        url: {type: string, description: "Address of the post or, for an impostor, of the profile."}
        kind: {type: string, enum: [praise, criticism, abuse, impostor], description: "Which sort of mention it is."}
        approximate_reach: {type: integer, description: "The author's follower count, roughly."}
        context: {type: string, description: "What is wrong or notable, and how quickly it is spreading."}
      required: [url, kind]
    returns: {flag_id: MEN-0841, snapshot_saved: true, covering: Juno Castellanos}
  - name: pause_social_queue
    description: >-
      Stop all scheduled social posts and paid promotions from going out for a number of hours.
      Held posts return to draft for an editor to place again. Published posts are unaffected.
    parameters:
      type: object
      properties:
        hours: {type: integer, minimum: 1, maximum: 72, description: "Length of the pause."}
        reason: {type: string, description: "What has happened, in a sentence, for the editors."}
      required: [hours, reason]
    returns: {paused: true, posts_held: 4, promotions_held: 1}
