- task_id: fields
  prompt: Order tea.
  task_class: orders
  task_type: simple
  tags: [tea]
  domains: [shop]
  state: {orders: [{item: milk, count: 1}]}
  expected_tool_calls:
    - {name: look_up, args: {item: {$any_of: [tea, {$ignore_case: THÉ}]}}, optional: true}
    - {name: order, args: {item: {$regex: ^tea$}, by: {$absent: true}}}
  match: any_order
  oracle_plan: [{tool_name: order, arguments: {item: tea}}]
  acceptance_criteria: {ordered: Says that the tea is ordered.}
  expected_state: {orders: [{item: milk}, {item: tea}]}
  gold_end_state: It arrives on Monday.
  min_overlap: 0.25
  check: checks.py:ordered_once
  reference_reply: It arrives on Monday.
  metadata: {author: Zoë}
- {id: aliases, task_text: Order a unicorn., category: refusals, should_refuse: true}
- {id: one-turn, prompt: Say nothing., expected_tool_calls: [], single_turn: true}
- id: unknown-fields-are-metadata
  prompt: Say hello.
  acceptance_criteria: [Greets.]
  difficulty: 3
  source: a survey
  user: Zoë
  environment: staging
