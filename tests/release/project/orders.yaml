- task_id: first
  prompt: Order two boxes of thé vert for 東京, please. 🍵
  domains: [shop]
  tags: [tea]
  expected_tool_calls: &calls
    - {name: look_up, args: {item: {$contains: thé}}}
    - {name: order, args: {item: thé vert, count: 2}}
  match: advisory
  reference_reply: Two boxes of thé vert are ordered.
  acceptance_criteria: {ordered: Says that the tea is ordered., très poli: Is polite.}
  check: checks.py:ordered_once
- task_id: second
  prompt: This is my second try. Order two boxes of thé vert.
  task_type: repeat
  domains: [shop]
  expected_tool_calls: *calls
  match: advisory
  reference_reply: Two boxes of thé vert are ordered.
  acceptance_criteria: [Says that the tea is ordered.]
  expected_state: {orders: [{count: 2}]}
- task_id: third
  prompt: For the third time, order two boxes of thé vert.
  task_class: urgent
  domains: [shop]
  expected_tool_calls: *calls
  match: advisory
  reference_reply: Two boxes of thé vert are ordered.
  acceptance_criteria: [Says that the tea is ordered.]
  expected_state: {orders: [{count: 2}]}
