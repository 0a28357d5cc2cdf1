models:
  - {name: counter, model: counter, base_url: PROVIDER_URL}
  - {name: lazy, model: lazy, base_url: PROVIDER_URL}
datasets: [{path: counts.jsonl, domains: [stock], single_turn: true}]
repeats: 2
goal: best
