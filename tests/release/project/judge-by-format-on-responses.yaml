models: [{name: chat, model: chat, base_url: PROVIDER_URL}]
judge: {name: judge, model: judge, base_url: PROVIDER_URL, provider: vllm, api: responses}
datasets: [one-order.jsonl]
