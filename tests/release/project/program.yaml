models:
  - {name: counter, model: counter, base_url: PROVIDER_URL, price: {input: 1, output: 2}}
datasets: [counts.jsonl]
agents: [{name: program, command: [python, program.py], own_tools: true}]
