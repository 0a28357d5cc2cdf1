models: [{name: bundled, model: bundled, base_url: PROVIDER_URL}]
judge: {name: judge, model: judge, base_url: PROVIDER_URL}
domain_counts: [all]
datasets:
  - add_test_coverage_v1
  - calendar_scheduling_v1
  - cross_domain_v1
  - customer_support_v1
  - debug_from_error_v1
  - multi_file_refactor_v1
  - public_health_v1
  - simple_edit_v1
