name: every-key
models:
  - name: full
    model: full-1
    provider: vllm
    base_url: PROVIDER_URL
    api_key_env: SHOP_KEY
    api: responses
    params: {temperature: 0}
    max_output_tokens: 100
    limits: {requests_per_minute: 60, tokens_per_minute: 100000, concurrent: 2, group: shop}
    price: {input: 1, cached_input: 0.1, output: 2}
    max_tools: 100
    context_tokens: 100000
    timeout_seconds: 10
    max_retries: 1
    check_prompt_tokens: false
  - {name: dry, provider: sim, simulate: {pass_rate: 0.5, decay: 0.1, latency_ms: 1}}
judge: full
datasets: [{path: every-field.yaml, name: fields, tags: [default]}]
domain_paths: [domains]
distractors: [weather, parking]
domain_counts: [own, 2, all]
repeats: 2
agents:
  - oracle
  - do_nothing
  - {name: narrow, kind: text_react, tools: [order], retrieve_context: true, top_k: 1}
  - {name: mine, kind: custom, factory: agents.py:graph, system_prompt: Be brief.}
positions: [first, middle, last]
distractor_parts: [both, instructions, tools]
seed: 7
stop_below: 0.1
budget_usd: 5
max_turns: 9
tool_timeout_seconds: 3
