models: [{name: dry, provider: sim, simulate: {pass_rate: 0.7, decay: 0.05}}]
judge: {name: judge, provider: sim, simulate: {pass_rate: 0.9}}
datasets: [customer_support_v1]
agents: [react, supervisor]
domain_counts: [1, 3]
positions: [last]
repeats: 2
seed: 11
