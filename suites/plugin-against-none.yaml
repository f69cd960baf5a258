# Does the plugin help at all?
title: plugin against none
tier: sentinel
arms:
  - {name: without, agent: claude, plugin: none}
  - {name: with, agent: claude, plugin: fixtures/example-plugin}
baseline: without
repeat: 5
budget_usd: 50
