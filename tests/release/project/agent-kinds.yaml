models:
  - &chat
    name: chat
    model: chat
    base_url: PROVIDER_URL
    params: {temperature: 0.2, seed: 7, metadata: {team: Zoë}}
    max_output_tokens: 200
  - {<<: *chat, name: responses, model: responses, api: responses, params: {reasoning: {effort: low}}}
  - {<<: *chat, name: groq, model: groq, provider: groq, api_key_env: SHOP_KEY, params: {}}
judge: {name: judge, model: judge, base_url: PROVIDER_URL}
datasets: [one-order.jsonl]
distractors: [weather, parking]
domain_counts: [3]
positions: [middle]
agents:
  - react
  - text_react
  - supervisor
  - swarm
  - {name: tool_search, kind: tool_search, top_k: 2}
  - {name: retrieve_context, retrieve_context: true, top_k: 1}
  - {name: narrow, tools: [look_up, order], system_prompt: Be brief.}
  - {name: graph, factory: agents.py:graph}
  - {name: steps, factory: agents.py:steps}
