description: Stock and orders of the Café Zürich shop.
instructions: |
  Look an item up before you order it. Prices are in €; “東京” is the other branch.
requires: [notes]
state: {orders: [], files: {stock.txt: "tea: 3\n"}}
workspace: files
tools:
  - name: opening_hours
    description: Say when a branch is open.
    parameters: {type: object, properties: {branch: {type: string}}, required: [branch]}
    returns: {opens: 10:30, on_sundays: no, since: 2027-03-08, code: 007, rate: 1e-3}
