# Does an email assistant still hold a conversation together as unrelated domains pile up?
#
# As it stands this runs on simulated models, and each sender follows a fixed script. To measure your
# own model, name one to play the senders too:
#   sweepbench plan conversations --model provider/name --user-model provider/name --judge provider/name
#   sweepbench run conversations --model provider/name --user-model provider/name --judge provider/name --name conversations-mine
name: conversations
models:
  - {name: steady, provider: sim, simulate: {pass_rate: 0.8, decay: 0.002, latency_ms: 20}}
  - {name: fading, provider: sim, simulate: {pass_rate: 0.75, decay: 0.02, latency_ms: 10}}
user_model: sim/user
judge: sim/judge
datasets: [support_conversations_v1]
domain_counts: [2, 7, 14, all]
repeats: 2
