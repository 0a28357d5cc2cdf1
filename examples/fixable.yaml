# Can a better prompt mend this agent? The simulated model fails 30 points more often until it is
# given a hint, which a simulated proposer knows. No real model is called.
#
#   sweepbench improve fixable --edit system_prompt --proposer sim/proposer --max-runs 500
name: fixable
models:
  - name: forgetful
    provider: sim
    simulate: {pass_rate: 0.95, hint: Look the facts up before you answer., hint_points: 30}
judge: sim/judge
datasets: [customer_support_v2, calendar_scheduling_v2, public_health_v2]
