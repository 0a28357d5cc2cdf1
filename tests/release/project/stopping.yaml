models: [{name: brittle, model: brittle, base_url: PROVIDER_URL}]
datasets: [{path: counts.jsonl, domains: [stock], single_turn: true}]
distractors: [payroll, facilities, recruiting, procurement, localization, status_page]
domain_counts: [1, 2, 3, 5, 7]
stop_below: 0.5
