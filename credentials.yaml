# The bundled credentials. A lab's own credentials.yaml adds entries, and replaces those whose names it repeats.
# An entry names the variable that holds its key. The key itself goes in the environment or in the lab's .env.

# Claude Code
opus:
  model: claude-opus-4-8
  harnesses: [claude]
  api: anthropic
  api_key_env: ANTHROPIC_API_KEY
sonnet:
  model: claude-sonnet-5
  harnesses: [claude]
  api: anthropic
  api_key_env: ANTHROPIC_API_KEY
haiku:
  model: claude-haiku-4-5-20251001
  harnesses: [claude]
  api: anthropic
  api_key_env: ANTHROPIC_API_KEY

# Codex
codex_sub:
  model: gpt-5.5
  harnesses: [codex]
  api: openai-responses
  auth: subscription
openai_responses:
  model: gpt-5.5
  harnesses: [codex]
  api: openai-responses
  base_url: https://api.openai.com/v1
  api_key_env: OPENAI_API_KEY
  max_concurrency: 5

# Gemini CLI
gemini_default:
  model: gemini-3.8-flash
  harnesses: [gemini]
  api: gemini
  api_key_env: GEMINI_API_KEY
  max_concurrency: 1

# OpenCode and Pi
opencode_gpt5:
  model: gpt-5.5
  harnesses: [opencode]
  api: openai-responses
  base_url: https://api.openai.com/v1
  api_key_env: OPENAI_API_KEY
  max_concurrency: 5
openrouter_glm_5_2:
  model: z-ai/glm-5.2
  harnesses: [pi, opencode]
  base_url: https://openrouter.ai/api/v1
  api_key_env: OPENROUTER_API_KEY
  compat: {thinking_format: zai}
  max_concurrency: 5
pi_default:
  model: gpt-5.5
  harnesses: [pi]
  auth: oauth
  provider: openai-codex
  max_concurrency: 1

# GitHub Copilot CLI
copilot_default:
  model: claude-opus-5
  harnesses: [copilot]
  auth: oauth
  base_url: https://api.githubcopilot.com
  max_concurrency: 4
copilot_byok:
  model: gpt-5.5
  harnesses: [copilot]
  api: openai-responses
  base_url: https://api.openai.com/v1
  api_key_env: OPENAI_API_KEY
  max_concurrency: 5

# Kimi Code
kimi_default:
  model: kimi-for-coding
  harnesses: [kimi]
  auth: oauth
kimi_k3:
  model: kimi-k3
  harnesses: [kimi]
  base_url: https://api.moonshot.ai/v1
  api_key_env: KIMI_MODEL_API_KEY

# Serf
serf_default:
  model: claude-sonnet-4-6
  harnesses: [serf]
  api: anthropic
  api_key_env: ANTHROPIC_API_KEY
  max_concurrency: 1

# Antigravity
antigravity_default:
  model: gemini-code-assist
  harnesses: [antigravity]
  api: gemini
  auth: oauth
  max_concurrency: 1
  launch_spacing_seconds: 30
antigravity_api_key:
  model: gemini-3.1-pro-preview
  harnesses: [antigravity]
  api: gemini
  api_key_env: GEMINI_API_KEY
  max_concurrency: 1

# Models that you serve yourself. Copy a glm entry into your lab and give it your server's base_url.
glm_5_2_chat:
  model: glm-5.2-fp8
  harnesses: [pi, opencode]
  base_url: https://fill-in.invalid/v1
  api_key_env: GLM_API_KEY
  compat: {thinking_format: zai}
  max_concurrency: 2
glm_5_2_responses:
  model: glm-5.2-fp8
  harnesses: [codex]
  api: openai-responses
  base_url: https://fill-in.invalid/v1
  api_key_env: GLM_API_KEY
  compat: {thinking_format: zai}
  max_concurrency: 2
ollama_local:
  model: gemma4:e4b
  harnesses: [pi, opencode]
  base_url: http://localhost:11434/v1
  api_key_env: OLLAMA_API_KEY
  prices: {input: 0, output: 0}
