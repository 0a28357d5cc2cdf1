# yaml-language-server: $schema=.schemas/tasks.schema.json
#
# Replace these with requests that your agent really gets. A run passes when all of its task's
# checks do. JSON Lines and a spreadsheet's CSV work too.

# Exactly these calls, in this order, and then this end state. Unlisted arguments may be anything.
# `after` makes the agent see the look-up's result before it acts.
- task_id: cancel
  prompt: Please cancel order 1001. I picked the wrong size.
  expected_tool_calls:
    - {name: get_order, args: {order_id: 1001}}
    - {name: cancel_order, args: {order_id: 1001}, after: [get_order]}
  expected_state:
    orders: {"1001": {status: cancelled}}

# The judge grades each criterion. It sees no tool results, so put the facts in the criterion.
- task_id: too_late
  prompt: Cancel order 1002, please.
  expected_tool_calls:
    - {name: get_order, args: {order_id: 1002}}
  acceptance_criteria:
    - Says that order 1002 cannot be cancelled because it has shipped.
  # What a perfect agent would answer. The audit and the simulated model use it.
  reference_reply: Order 1002 has already shipped, so I cannot cancel it.

# A matcher such as $contains accepts more than one value.
- task_id: new_address
  prompt: I have moved. Send order 1001 to 8 Alder Row, Leeds instead.
  expected_tool_calls:
    - {name: get_order, args: {order_id: 1001}}
    - name: change_address
      args: {order_id: 1001, address: {$contains: 8 Alder Row}}
      after: [get_order]

# `state` changes the domain's starting state for this task alone.
- task_id: already_cancelled
  prompt: Cancel order 1001.
  state:
    orders: {"1001": {status: cancelled}}
  expected_tool_calls:
    - {name: get_order, args: {order_id: 1001}}

# An empty list means that the agent must call nothing.
- task_id: no_number
  prompt: Cancel my order.
  expected_tool_calls: []
  acceptance_criteria:
    - Asks for the order's number.
  reference_reply: Of course. What is the order number?
