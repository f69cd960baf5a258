# Is the cheaper model good enough?
title: model against model
scenarios: [invoice, cache, api, cli]
arms:
  - {name: opus, agent: claude, credential: opus}
  - {name: sonnet, agent: claude, credential: sonnet}
baseline: opus
repeat: 5
budget_usd: 30
