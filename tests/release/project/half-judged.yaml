models:
  - &chat
    name: chat
    model: chat
    base_url: PROVIDER_URL
judge: {<<: *chat, name: judge, model: judge}
datasets: [orders.yaml]
