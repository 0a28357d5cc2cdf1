# Which model is best? All start on the same tasks, and each is dropped once it is clearly behind.
#
# As it stands this runs on simulated models, with no key:
#   sweepbench run best
name: best
models:
  - {name: strong, provider: sim, simulate: {pass_rate: 0.95, latency_ms: 10}}
  - {name: close, provider: sim, simulate: {pass_rate: 0.9, latency_ms: 10}}
  - {name: weak, provider: sim, simulate: {pass_rate: 0.45, latency_ms: 10}}
  - {name: poor, provider: sim, simulate: {pass_rate: 0.15, latency_ms: 10}}
judge: sim/judge
datasets: [calendar_scheduling_v2]
repeats: 3
goal: best
