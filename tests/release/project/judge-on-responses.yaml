models: [{name: chat, model: chat, base_url: PROVIDER_URL}]
judge: {name: judge, model: judge, base_url: PROVIDER_URL, api: responses, params: {temperature: 0}}
datasets: [one-order.jsonl]
