# Which CLI does these tasks best?
title: agent against agent
scenarios: [invoice, page, dashboard, cache, api, cli]
arms:
  - {name: claude, agent: claude, credential: sonnet}
  - {name: codex, agent: codex, credential: openai_responses}
baseline: claude
repeat: 5
budget_usd: 40
