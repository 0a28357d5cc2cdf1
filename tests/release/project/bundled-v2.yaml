models: [{name: bundled, model: bundled, base_url: PROVIDER_URL}]
judge: {name: judge, model: judge, base_url: PROVIDER_URL}
user_model: {name: customer, model: customer, base_url: PROVIDER_URL}
distractors: lookalikes_v1
domain_counts: [all]
# The coding datasets are left out, since they need the sandbox.
datasets:
  - calendar_scheduling_v2
  - cross_domain_v2
  - customer_support_v2
  - public_health_v2
  - support_conversations_v1
