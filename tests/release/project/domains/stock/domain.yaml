instructions: Look the item up, then say how many there are.
tools:
  - name: count_stock
    description: Say how many of an item are in stock.
    parameters: {type: object, properties: {item: {type: integer}}, required: [item]}
    returns: {in_stock: 3}
