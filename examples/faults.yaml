# What happens when a tool fails? Two simulated models are equally good while every tool works.
# One nearly always tries a failed call again, and the other mostly carries on as if it had worked.
# No real model is called, and the simulator takes no notice of a wording or a description.
#
#   sweepbench run faults
#   sweepbench report faults
name: faults
models:
  - {name: careful, provider: sim, simulate: {pass_rate: 0.95, recovery_rate: 0.95}}
  - {name: careless, provider: sim, simulate: {pass_rate: 0.95, recovery_rate: 0.2}}
judge: sim/judge
# Twelve tasks of customer_support_v2, each with a second wording that a model wrote.
datasets: [{path: faults.jsonl, name: support}]
repeats: 2
axes:
  tool_faults:
    none: null
    flaky: {kind: error, rate: 0.3}
    blank: {kind: empty, rate: 0.5, tools: [get_org_info]}
  paraphrase: [0, 1]
  tools.get_org_info.description:
    mine: null
    firmer: Look up an organisation. Call this before any change, and again if it fails.
