models: [{name: brittle, model: brittle, base_url: PROVIDER_URL}]
datasets: [{path: counts.jsonl, domains: [stock], single_turn: true}]
distractors: [weather, parking, payroll]
domain_counts: [1, 2, 3, 4]
repeats: 2
goal: {breaking_point: 0.6}
