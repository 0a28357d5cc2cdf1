# Which distractor does the harm? Two simulated models, each with a culprit planted among the
# look-alike distractors. No real model is called.
#
#   sweepbench run culprit
#   sweepbench explain culprit                              # shows the tool that `tempted` calls
#   sweepbench explain culprit --model misled --ablate      # finds a culprit that is never called
name: culprit
models:
  - name: misled
    provider: sim
    simulate: {pass_rate: 0.95, culprit: cloud_credits, culprit_by: instructions, culprit_points: 50}
  - name: tempted
    provider: sim
    simulate: {pass_rate: 0.95, culprit: demo_sandbox, culprit_by: tools, culprit_points: 50}
judge: sim/judge
datasets: [customer_support_v2]
distractors: lookalikes_v1
domain_counts: [own, all]
repeats: 2
