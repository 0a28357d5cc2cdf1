description: Translation of the product interface and marketing material, the termbase and mistranslation reports.
instructions: |
  Localization desk: notes for requesters
  Eulàlia Brennan-Puig, Dublin

  LANGUAGES. The source language of the console is US English. We maintain German (de-DE), French
  (fr-FR), Japanese (ja-JP) and Brazilian Portuguese (pt-BR) in full, meaning the console, its
  notifications and the main website. Spanish (es-419) and Korean (ko-KR) have the website and sales
  material only. Always give the locale and not just the language. Our Portuguese will irritate a reader
  in Lisbon, and material for Quebec needs its own review even though it starts from our French.

  A new language costs about $70,000 to launch and a third of that every year afterwards, and cannot
  decently be taken away again. The list is reconsidered each September. Until then, the truthful answer
  to "is Italian coming?" is that it is not planned. One-off translations of a single document into
  another language are possible if the requesting team pays.

  WHAT STAYS IN ENGLISH. Product names, API fields, command-line flags, configuration keys, SQL keywords,
  error codes and log lines. Engineers paste these into search engines, and a translated log line finds
  nothing. The sentence that explains an error in the console is translated; the code beside it is not.

  THREE GRADES OF WORK. Choose by what happens if a sentence is wrong.

  Post-edited: machine output corrected by a linguist. About $0.08 a word and 4,000 words a day. Good
  for long, plain, short-lived material such as webinar captions.

  Professional: one translator and an independent reviser. About $0.21 a word and 2,000 words a day.
  Required for everything in the console, and for any text that tells a person how to delete or overwrite
  something.

  Transcreation: a copywriter starts again from your intention. Charged by the hour; allow two weeks. For
  slogans, headlines and anything with a pun in it. Send the idea and the audience along with the words.

  Add two working days to any job for preparation and checking. Japanese and Korean run about a quarter
  dearer. Rush work carries a 50% surcharge and is split among several translators, which shows. The desk
  pays for jobs up to $1,500 in our six locales; above that I need a budget holder's name. Sworn or
  certified translations of official papers are not something that our linguists can provide.

  Raw machine translation is never published under our name. Nor is the work of a colleague who did a
  year in Munich. Bilingual colleagues are valuable as reviewers, but a translation made outside our
  system is missing from the translation memory, so the next update silently replaces it.

  BEFORE YOU ORDER. Send final text. A change after work has begun is paid for again in every locale, and
  "nearly final" has historically meant three rounds. Send the editable source and not a PDF or a picture
  of words. Then submit it with order_translation, one order for all the locales, so that a question
  raised by one translator is answered for the others.

  Interface strings need context: a screenshot, and what each placeholder may contain. "Run" is a noun in
  one place and a verb in the next, and "Clear" has been rendered as a description of the weather. Never
  build a sentence out of fragments, because word order differs, and use the plural syntax instead of
  "row(s)". Leave room: German runs about 30% longer than English, and a short button label may double.
  Strings received by Wednesday are back the following Wednesday. Until then the console shows the
  English, which is acceptable for two weeks at most.

  TERMS. look_up_termbase gives the approved rendering of some 600 terms, along with the renderings we
  have rejected and why. Consult it before telling anybody that a word is wrong. Several choices look
  like laziness and were deliberate: German engineers say "Pipeline", and the literal "Rohrleitung" is for
  plumbers. We address the reader as "Sie" and "vous", and in Japanese use the polite desu/masu style
  without heavier honorifics. Changing an established term touches hundreds of strings and every
  screenshot, so such changes are collected and made twice a year.

  WHEN SOMEONE REPORTS A BAD TRANSLATION. Use flag_mistranslation, copying the foreign text exactly; do
  not translate it back into English for us. I sort reports into four heaps. "Meaning" is when the reader
  would do the wrong thing, as when Cancel and Discard came out as the same French word: corrected in one
  working day. "Offensive" gets the same speed. "Display" is clipped text, broken characters or a date in
  the wrong order: next weekly batch. "Preference" is when both versions are correct, and goes to the lead
  linguist for that locale, who may well leave it. Two native speakers will disagree about one sentence in
  five, so thank the reporter without promising that their version will be used.

  IN-COUNTRY REVIEW. Each locale has a volunteer reviewer on staff, who has three working days to comment
  on marketing material. After that we publish without them. Reviewers check accuracy and terms. They may
  not add claims that the English does not make, however much better these would go down locally.
tools:
  - name: look_up_termbase
    description: >-
      Look up a product term in the multilingual termbase. Gives the approved rendering for a locale,
      its definition, renderings that were rejected, and whether the term must be left in English. It
      handles single terms and does not translate sentences.
    parameters:
      type: object
      properties:
        term: {type: string, description: "The term, in English or in the target language."}
        locale: {type: string, enum: [de-DE, fr-FR, ja-JP, pt-BR, es-419, ko-KR], description: "The locale whose rendering is wanted."}
      required: [term, locale]
    returns:
      nearest_entries:
        - {english: pipeline, locale: de-DE, approved: Pipeline, rejected: [Rohrleitung, Datenleitung], note: Feminine. The loanword is what practitioners use.}
  - name: order_translation
    description: >-
      Submit finished English material to the localization desk for translation. The desk counts the
      words, deducts matches from the translation memory, and confirms cost and delivery date with the
      requester before linguists begin.
    parameters:
      type: object
      properties:
        source_url: {type: string, description: "Link to the final, editable source file or string set."}
        locales: {type: array, items: {type: string}, description: "Target locale codes, such as ['de-DE', 'ja-JP']."}
        grade: {type: string, enum: [post_edited, professional, transcreation], description: "The level of work needed."}
        context: {type: string, description: "Who will read it and where, with screenshots and length limits for interface text."}
        wanted_by: {type: string, description: "Desired delivery date, as YYYY-MM-DD."}
        budget_holder: {type: string, description: "Who pays, for a job over $1,500 or outside the six maintained locales."}
      required: [source_url, locales, grade, context]
    returns: {job: L10N-2217, status: being_quoted, coordinator: Eulàlia Brennan-Puig}
  - name: flag_mistranslation
    description: >-
      Report faulty translated text in the console, a notification or the website to the lead linguist
      for its locale. An accepted correction is also written to the translation memory so that the
      fault does not return.
    parameters:
      type: object
      properties:
        locale: {type: string, description: "Locale in which the text appears."}
        text_seen: {type: string, description: "The translated text exactly as displayed."}
        where: {type: string, description: "The screen or page, and the steps to reach it."}
        problem: {type: string, enum: [meaning, offensive, display, preference], description: "The kind of fault."}
        proposed_text: {type: string, description: "The reporter's own suggestion, if they made one."}
      required: [locale, text_seen, where, problem]
    returns: {query: LQ-0790, status: with_lead_linguist}
