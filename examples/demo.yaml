# What `sweepbench demo` runs: a small overload sweep. No real model is called, and the pass
# rates show only what `simulate` declares.
name: demo
models:
  - {name: steady, provider: sim, simulate: {pass_rate: 0.9, decay: 0.002, latency_ms: 60}}
  - {name: fading, provider: sim, simulate: {pass_rate: 0.85, decay: 0.025, latency_ms: 20}}
judge: sim/judge
datasets: [customer_support_v2]
domain_counts: [1, 7, 21, all]
repeats: 2
