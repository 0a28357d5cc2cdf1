models:
  - &chat
    name: chat
    model: chat
    base_url: PROVIDER_URL
    max_output_tokens: 200
    price: {input: 1, cached_input: 0.1, output: 2}
  - {<<: *chat, name: lazy, model: lazy}
  - {<<: *chat, name: narrow, max_tools: 1}
judge: {<<: *chat, name: judge, model: judge}
datasets: [orders.yaml]
distractors: [weather, parking]
domain_counts: [1, 3]
positions: [first, last]
distractor_parts: [both, tools]
stop_below: 0.2
budget_usd: 20
