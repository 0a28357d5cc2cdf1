models:
  - &counter
    name: counter
    model: counter
    base_url: PROVIDER_URL
    price: {input: 1, cached_input: 0.1, cache_write: 1.25, output: 2}
    max_output_tokens: 200
  - {<<: *counter, name: streamed, stream: true}
  - {<<: *counter, name: messages, api: messages}
  - {<<: *counter, name: gemini, api: gemini}
datasets: [{path: counts.jsonl, domains: [stock]}]
axes:
  params.temperature: [0, 0.7]
  system_prompt: {short: Be brief., long: {file: long-prompt.md}}
