description: Brindlewick's logo, colours, typefaces and artwork, and permission for others to use them.
instructions: |
  # Using the Brindlewick identity

  From the Brand Studio. Odalys Ferreira-Whitlock is the design director and has the last word on
  anything that carries the mark.

  ## The mark

  Our logo has two parts: the braid (three strands running left to right) and the wordmark. Together
  they make the horizontal lockup, which is the right choice nine times in ten. The stacked lockup is
  for square spaces. The braid may stand alone only where the name is already in view, or where there
  is no room for anything else, as in a browser tab.

  Leave clear space on every side equal to the height of the wordmark's B. The horizontal lockup is
  never narrower than 96 pixels on a screen or 25 mm in print; below that the gaps between the strands
  close and it turns into a smudge. Thread is coarser than ink, so embroidery has its own simplified
  drawing and a minimum of 45 mm.

  The mark is not stretched, tilted, outlined, shadowed, animated or given a seasonal hat. The braid
  is not mirrored, including in right-to-left layouts. It does not replace a letter in a word. Nobody
  retypes the wordmark in a similar font: its letters were redrawn by hand, and the difference shows.

  The flame logo was retired in September 2025. It is still the first result in most image searches,
  which is why anyone who needs our logo should be given a link from find_brand_asset, and never a
  file lifted from an old slide. Link to the library instead of attaching a copy, so that they get
  the current drawing if they come back next year. Printed stock with the flame may be used up
  indoors but not reordered.

  ## Colour

  | Name | Screen | Print (CMYK) | Use |
  |---|---|---|---|
  | Peat | #23201C | 60 60 65 75 | Text, and the wordmark on light grounds |
  | Tallow | #FAF4E6 | 2 3 10 0 | Backgrounds, and the wordmark on dark ones |
  | Ember | #D9622B | 8 74 98 1 | The braid, and one accent per layout |
  | Estuary | #1F5F6B | 88 50 44 20 | Links, charts and diagrams |

  Ember on Tallow does not have enough contrast for small text. Keep it for shapes and for headings
  of 24 pixels and up. On a photograph, use the one-colour reversed logo over a quiet area; if there
  is no quiet area, choose another photograph. Printers who ask for a spot colour should be sent the
  swatch sheet from the library, because Ember converted by eye comes out brown.

  ## Type and photographs

  Headlines are set in Harrow Grotesk, for which we hold 25 desktop licences. The licence does not
  let us give the font files to anyone outside the company, and that includes agencies and print
  shops. Send them a PDF with the type converted to outlines, or they can buy their own copy. The
  slide and letter templates use a system font on purpose, so that they open properly anywhere.

  Photographs that we commissioned may go to outsiders with the photographer's credit. Stock
  photographs are licensed to us alone and may not. The library marks each file as public or
  internal; go by that mark, not by whether the picture has appeared on our website.

  ## Diagrams and illustration

  Data flows from left to right in every diagram we publish: sources, then Brindlewick, then
  destinations. Lines are 2 pixels, in Estuary, with rounded corners, and only the one path that the
  reader should follow is picked out in Ember. Never let colour be the sole difference between two
  lines; dash one of them. Other companies' logos appear in their own colours and according to their
  own rules, not tinted to match ours.

  Our illustrations are cut-paper shapes, made by the Studio or by two illustrators whom we
  commission. We don't use glowing brains, padlocks on circuit boards, or literal pipes. Generated
  images are fine for roughing out an idea but aren't published, since we can't be sure of owning
  them. If the library has nothing suitable, a page with only type on it looks more like us than a
  page with the wrong picture. New illustration takes the Studio about three weeks.

  ## Which file

  Screens take SVG, or PNG where SVG is refused. Printers and sign makers take PDF or EPS. There is
  no JPEG of the logo and we will not be making one, as it cannot have a transparent ground. Someone
  who asks for "the highest resolution you have" wants a vector file.

  ## Other people using our mark

  No permission is needed to use the unaltered logo in an architecture diagram, a classroom, an
  article about us, or a list of products that something works with, provided that it is no larger
  than the other logos there.

  Permission is needed for merchandise, paid advertising, packaging, a book cover, any lockup that
  joins our mark to another, and a supplier's "trusted by" page. Send these to the Studio with
  request_logo_permission and a mock-up, since we cannot judge a use from a description. We answer in
  four working days. Permission covers that one use for up to twelve months, and silence is not
  permission. Suppliers are considered only once we have worked with them for a year.

  We always refuse the braid as part of another product's icon, and our name at the front of another
  product's name. "Lineage Viewer for Brindlewick" is fine. "Brindlewick Lineage Viewer" sounds like
  something we built and will look after.

  ## Inside the company

  Teams do not get their own logos. We know that this is unpopular. There were nineteen of them
  before the redesign, and visitors thought that some were separate businesses. A team that wants a
  sticker or an offsite T-shirt is welcome to any illustration it likes, with the real logo on the
  sleeve or not at all. For anything produced in a run of more than 100, the Studio sees a physical
  sample first; file it as a merchandise request.

  In running text the name is Brindlewick: one word, one capital, never BW.
tools:
  - name: find_brand_asset
    description: >-
      Search the Brand Studio's library of current logos, swatch sheets, templates, illustrations and
      photographs. Each result has a permanent link, says whether it may be given to people outside
      the company, and carries any credit line that must go with it. Retired artwork and font files
      are not in the library.
    parameters:
      type: object
      properties:
        query: {type: string, description: "What is needed, such as 'horizontal lockup', 'embroidery braid' or 'Dublin office photograph'."}
        file_format: {type: string, enum: [svg, png, pdf, eps], description: "Return only files in this format."}
        background: {type: string, enum: [light, dark, photograph], description: "What the artwork will sit on, which decides the colour version."}
        public_only: {type: boolean, description: "Leave out files that are licensed for internal use alone."}
      required: [query]
    returns:
      assets:
        - {asset_id: BR-LOGO-01, title: "Horizontal lockup, full colour", formats: [svg, png, pdf, eps], audience: public, credit: null, url: "https://brand.brindlewick.example.com/a/BR-LOGO-01"}
        - {asset_id: BR-LOGO-04, title: "Horizontal lockup, reversed", formats: [svg, png, pdf], audience: public, credit: null, url: "https://brand.brindlewick.example.com/a/BR-LOGO-04"}
  - name: request_logo_permission
    description: >-
      Ask the Brand Studio to review a proposed use of the Brindlewick logo or name, by an outside
      organisation or on merchandise of our own. The Studio approves it, asks for changes or refuses,
      and issues a dated permission letter for an approved outside use.
    parameters:
      type: object
      properties:
        applicant: {type: string, description: "The organisation or team that wants to use the mark, with a contact address."}
        use: {type: string, enum: [merchandise, advertising, packaging, publication_cover, joint_lockup, supplier_page], description: "The kind of use proposed."}
        mockup_url: {type: string, description: "Link to a picture of the mark in place, at its intended size."}
        distribution: {type: string, description: "Where it will be seen: countries, sites, or the size of the print run."}
        months: {type: integer, minimum: 1, maximum: 12, description: "How long the use is to last."}
      required: [applicant, use, mockup_url, distribution]
    returns: {review_id: MARK-0196, status: with_studio, answer_by: "2027-03-12"}
