models: [{name: misled, model: misled, base_url: PROVIDER_URL}]
datasets: [{path: counts.jsonl, domains: [stock], single_turn: true}]
distractors: [payroll, facilities, recruiting, procurement, localization, status_page]
domain_counts: [own, all]
