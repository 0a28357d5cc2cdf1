models:
  - &chat
    name: chat
    model: chat
    base_url: PROVIDER_URL
    params: {temperature: 0}
    max_output_tokens: 200
    price: {input: 1, cached_input: 0.1, output: 2}
  - {<<: *chat, name: responses, model: responses, api: responses}
judge: {<<: *chat, name: judge, model: judge}
datasets: [orders.yaml]
agents: [react, {name: mine, factory: agents.py:graph, system_prompt: You are the clerk.}]
budget_usd: 20
