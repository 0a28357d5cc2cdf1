models: [{name: chat, model: chat, base_url: PROVIDER_URL}]
judge: {name: judge, model: judge, base_url: PROVIDER_URL, provider: vllm, max_output_tokens: 300}
datasets: [one-order.jsonl]
