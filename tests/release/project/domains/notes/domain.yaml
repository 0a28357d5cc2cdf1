description: Notes to the customer.
instructions: Answer with send_note.
reply_tool: send_note
reply_argument: words
tools:
  - name: send_note
    description: Send the customer your answer.
    parameters:
      type: object
      properties: {subject: {type: string}, words: {type: string}}
      required: [words]
    returns: Sent.
