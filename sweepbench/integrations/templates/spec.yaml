# yaml-language-server: $schema=.schemas/spec.schema.json
#
#   sweepbench plan spec.yaml     checks every file, and estimates cost and time
#   sweepbench audit spec.yaml    tests the tasks themselves
#   sweepbench run spec.yaml      runs the sweep; after an edit, add --fresh to measure anew
name: SWEEP_NAME

# This model is simulated: it needs no key, and its pass rate says nothing about a real one.
# Replace it with provider/model, such as ollama/qwen3:8b, and put any API key in a .env file.
models:
  - {name: dry, provider: sim, simulate: {pass_rate: 0.85, decay: 0.01}}

# Grades acceptance_criteria. Replace it when you replace the model.
judge: sim/judge

# Keys other than `path` are defaults for the file's tasks.
datasets:
  - {path: tasks.yaml, domains: [shop]}

# To measure an agent of your own, add a program, or a function that builds a LangGraph graph:
#   - {name: mine, command: [python, agent.py]}
#   - {name: graph, factory: agent.py:build}
agents:
  - react

# The shop alone, and then among four unrelated bundled domains.
domain_counts: [1, 5]
repeats: 3

# With a paid model, cap the spend. Each such model then needs max_output_tokens.
# budget_usd: 5
