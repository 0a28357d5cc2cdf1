# Is the new model, or the new prompt, safe to swap in? Rerun this on the same frozen tasks first.
#
# The models' code and the hidden tests run in a sandbox, which needs Linux (docs/environments.md).
# As it stands this runs on simulated models, which do not read prompts. To measure your own:
#   sweepbench plan coding --model provider/old --model provider/new --judge provider/name
#   sweepbench run coding --model provider/old --model provider/new --judge provider/name --fresh
name: coding
models:
  - name: incumbent
    provider: sim
    simulate: {pass_rate: 0.75, latency_ms: 30}
    price: {input: 2.5, cached_input: 1.25, output: 10}
  - name: successor
    provider: sim
    simulate: {pass_rate: 0.9, latency_ms: 50}
    price: {input: 3, cached_input: 0.3, output: 15}
  - name: small
    provider: sim
    simulate: {pass_rate: 0.55, latency_ms: 10}
    price: {input: 0.15, cached_input: 0.075, output: 0.6}
judge: sim/judge
datasets: [simple_edit_v2, multi_file_refactor_v2, debug_from_error_v2, add_test_coverage_v2]
agents:
  - {name: plain, kind: react}
  - name: careful
    kind: react
    system_prompt: >
      You are a careful engineer. Plan before you edit, and read each changed file again before
      you reply.
repeats: 3
