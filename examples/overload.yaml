# At what point does an email assistant drown in instructions and tools?
#
# As it stands this runs on simulated models. To measure your own, see what it costs and run it:
#   sweepbench plan overload --model provider/name --judge provider/name
#   sweepbench run overload --model provider/name --judge provider/name --name overload-mine
name: overload
models:
  - {name: steady, provider: sim, simulate: {pass_rate: 0.92, decay: 0.001, latency_ms: 40}}
  - {name: solid, provider: sim, simulate: {pass_rate: 0.85, decay: 0.005, latency_ms: 30}}
  - {name: fading, provider: sim, simulate: {pass_rate: 0.85, decay: 0.015, latency_ms: 20}}
  - {name: modest, provider: sim, simulate: {pass_rate: 0.6, decay: 0.008, latency_ms: 10}}
  - {name: brittle, provider: sim, simulate: {pass_rate: 0.7, decay: 0.15, latency_ms: 10}}
judge: sim/judge
datasets: [calendar_scheduling_v2, customer_support_v2]
domain_counts: [1, 2, 4, 7, 14, 28, all]
repeats: 3
stop_below: 0.10
# To learn why a model drowns, vary these too:
# positions: [first, middle, last]
# distractor_parts: [both, instructions, tools]
