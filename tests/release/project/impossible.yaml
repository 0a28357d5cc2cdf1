models: [sim/dry]
datasets: [impossible.jsonl]
