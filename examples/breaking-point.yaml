# At how many domains does each model fall under 60%? The goal runs only the jobs that this takes.
#
# As it stands this runs on simulated models, with no key:
#   sweepbench plan breaking-point
#   sweepbench run breaking-point
# Remove `goal` and run it again to fill in the whole grid.
name: breaking-point
models:
  - {name: steady, provider: sim, simulate: {pass_rate: 0.92, decay: 0.001, latency_ms: 10}}
  - {name: fading, provider: sim, simulate: {pass_rate: 0.95, decay: 0.025, latency_ms: 10}}
  - {name: brittle, provider: sim, simulate: {pass_rate: 0.95, decay: 0.1, latency_ms: 10}}
judge: sim/judge
datasets: [calendar_scheduling_v2]
domain_counts: [1, 2, 3, 5, 7, 10, 14, 20, 28, 35, all]
repeats: 3
goal: {breaking_point: 0.6}
