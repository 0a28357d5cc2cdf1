instructions: Visitors park on level 2. Never book a space for longer than a day.
tools:
  - name: book_space
    description: Book a parking space.
    parameters: {type: object, properties: {plate: {type: string}}}
    returns: {space: 12}
