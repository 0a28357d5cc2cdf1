# Does another agent design hold up better than ReAct as domains pile up, and at what cost?
#
# As it stands this runs on a simulated model, whose pass rate falls with the size of its prompt
# and with nothing else, so it flatters designs that keep prompts small. To measure your own:
#   sweepbench plan architectures --model provider/name --judge provider/name
#   sweepbench run architectures --model provider/name --judge provider/name --fresh
name: architectures
models:
  - name: fading
    provider: sim
    simulate: {pass_rate: 0.9, decay: 0.015, latency_ms: 20}
    price: {input: 2.5, cached_input: 1.25, output: 10}
judge: sim/judge
datasets: [calendar_scheduling_v2, customer_support_v2, cross_domain_v2]
agents: [react, supervisor, swarm, tool_search]
domain_counts: [2, 14, all]
# Hand-offs take turns too.
max_turns: 30
# With a real model, add `repeats: 3`: one run of each task shows only large differences.
