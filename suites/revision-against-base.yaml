# Did my change to the plugin help? The base is its last commit; the change is its working tree.
title: revision against base
arms:
  - {name: base, agent: claude, plugin: fixtures/example-plugin@HEAD}
  - {name: change, agent: claude, plugin: fixtures/example-plugin}
baseline: base
after_smoke: 00-quorum-smoke-hello-world
repeat: 5
budget_usd: 100
