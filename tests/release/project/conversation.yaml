models: [{name: counter, model: counter, base_url: PROVIDER_URL}]
user_model: {name: customer, model: customer, base_url: PROVIDER_URL, price: {input: 1, output: 2}}
datasets:
  - name: talks
    domains: [stock]
    expected_tool_calls: [{name: count_stock, args: {item: 1}}]
    tasks:
      - {task_id: fixed, prompt: "How many of item 1 are there?", follow_ups: ["Are you sure?"]}
      - task_id: played
        prompt: How many of item 1 are there?
        simulated_user: {instructions: Doubt the first answer., max_turns: 4}
