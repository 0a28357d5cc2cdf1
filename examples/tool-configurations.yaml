# Do tools earn their cost, or is it enough to put the right documents into the prompt?
#
# As it stands this runs on simulated models. They know each answer with or without tools, so the
# set-ups differ here in tool use and cost, and hardly in pass rate. To measure your own:
#   sweepbench plan tool-configurations --model provider/name --judge provider/name
#   sweepbench run tool-configurations --model provider/name --judge provider/name --fresh
name: tool-configurations
models:
  - name: large
    provider: sim
    simulate: {pass_rate: 0.9, decay: 0.005, latency_ms: 30}
    price: {input: 2.5, cached_input: 1.25, output: 10}
  - name: small
    provider: sim
    simulate: {pass_rate: 0.7, decay: 0.03, latency_ms: 10}
    price: {input: 0.15, cached_input: 0.075, output: 0.6}
judge: sim/judge
datasets: [public_health_v2]
agents:
  - {name: no_tools, tools: []}
  - {name: one_tool, tools: [web_search]}
  - {name: all_tools}
  - {name: no_tools_retrieved, tools: [], retrieve_context: true}
  - {name: one_tool_retrieved, tools: [web_search], retrieve_context: true}
  - {name: all_tools_retrieved, retrieve_context: true}
repeats: 2
