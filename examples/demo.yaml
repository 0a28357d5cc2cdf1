# What `sweepbench demo` runs: a small overload sweep. No real model is called, and the pass
# rates show only what `simulate` declares. The prices are made up, and nothing is spent.
name: demo
models:
  - name: steady
    provider: sim
    simulate: {pass_rate: 0.9, decay: 0.002, latency_ms: 60}
    price: {input: 3, cached_input: 0.3, output: 15}
  - name: fading
    provider: sim
    simulate: {pass_rate: 0.85, decay: 0.025, latency_ms: 20}
    price: {input: 0.15, cached_input: 0.075, output: 0.6}
judge: sim/judge
datasets: [customer_support_v2]
domain_counts: [1, 7, 21, all]
repeats: 2
