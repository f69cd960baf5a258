antigravity_api_key:
  model: gemini-3.1-pro-preview
  harnesses:
  - antigravity
  api: gemini
  auth: api-key
  api_key_env: GEMINI_API_KEY
  compat: {}
  max_concurrency: 1
  launch_spacing_seconds: 0.0
  gateway: true
  answers_as: []
antigravity_default:
  model: gemini-code-assist
  harnesses:
  - antigravity
  api: gemini
  auth: oauth
  compat: {}
  max_concurrency: 1
  launch_spacing_seconds: 30.0
  gateway: true
  answers_as: []
codex_sub:
  model: gpt-5.5
  harnesses:
  - codex
  api: openai-responses
  auth: subscription
  compat: {}
  launch_spacing_seconds: 0.0
  gateway: true
  answers_as: []
copilot_byok:
  model: gpt-5.5
  harnesses:
  - copilot
  api: openai-responses
  auth: api-key
  base_url: https://api.openai.com/v1
  api_key_env: OPENAI_API_KEY
  compat: {}
  max_concurrency: 5
  launch_spacing_seconds: 0.0
  gateway: true
  answers_as: []
copilot_default:
  model: claude-opus-5
  harnesses:
  - copilot
  api: openai-chat
  auth: oauth
  base_url: https://api.githubcopilot.com
  compat: {}
  max_concurrency: 4
  launch_spacing_seconds: 0.0
  gateway: true
  answers_as: []
gemini_default:
  model: gemini-3.8-flash
  harnesses:
  - gemini
  api: gemini
  auth: api-key
  api_key_env: GEMINI_API_KEY
  compat: {}
  max_concurrency: 1
  launch_spacing_seconds: 0.0
  gateway: true
  answers_as: []
glm_5_2_chat:
  model: glm-5.2-fp8
  harnesses:
  - pi
  - opencode
  api: openai-chat
  auth: api-key
  base_url: https://fill-in.invalid/v1
  api_key_env: GLM_API_KEY
  compat:
    thinking_format: zai
  max_concurrency: 2
  launch_spacing_seconds: 0.0
  gateway: true
  answers_as: []
glm_5_2_responses:
  model: glm-5.2-fp8
  harnesses:
  - codex
  api: openai-responses
  auth: api-key
  base_url: https://fill-in.invalid/v1
  api_key_env: GLM_API_KEY
  compat:
    thinking_format: zai
  max_concurrency: 2
  launch_spacing_seconds: 0.0
  gateway: true
  answers_as: []
haiku:
  model: claude-haiku-4-5-20251001
  harnesses:
  - claude
  api: anthropic
  auth: api-key
  api_key_env: ANTHROPIC_API_KEY
  compat: {}
  launch_spacing_seconds: 0.0
  gateway: true
  answers_as: []
kimi_default:
  model: kimi-for-coding
  harnesses:
  - kimi
  api: openai-chat
  auth: oauth
  compat: {}
  launch_spacing_seconds: 0.0
  gateway: true
  answers_as: []
kimi_k3:
  model: kimi-k3
  harnesses:
  - kimi
  api: openai-chat
  auth: api-key
  base_url: https://api.moonshot.ai/v1
  api_key_env: KIMI_MODEL_API_KEY
  compat: {}
  launch_spacing_seconds: 0.0
  gateway: true
  answers_as: []
ollama_local:
  model: gemma4:e4b
  harnesses:
  - pi
  - opencode
  api: openai-chat
  auth: api-key
  base_url: http://localhost:11434/v1
  api_key_env: OLLAMA_API_KEY
  compat: {}
  launch_spacing_seconds: 0.0
  prices:
    input: 0.0
    output: 0.0
  gateway: true
  answers_as: []
openai_responses:
  model: gpt-5.5
  harnesses:
  - codex
  api: openai-responses
  auth: api-key
  base_url: https://api.openai.com/v1
  api_key_env: OPENAI_API_KEY
  compat: {}
  max_concurrency: 5
  launch_spacing_seconds: 0.0
  gateway: true
  answers_as: []
opencode_gpt5:
  model: gpt-5.5
  harnesses:
  - opencode
  api: openai-responses
  auth: api-key
  base_url: https://api.openai.com/v1
  api_key_env: OPENAI_API_KEY
  compat: {}
  max_concurrency: 5
  launch_spacing_seconds: 0.0
  gateway: true
  answers_as: []
openrouter_glm_5_2:
  model: z-ai/glm-5.2
  harnesses:
  - pi
  - opencode
  api: openai-chat
  auth: api-key
  base_url: https://openrouter.ai/api/v1
  api_key_env: OPENROUTER_API_KEY
  compat:
    thinking_format: zai
  max_concurrency: 5
  launch_spacing_seconds: 0.0
  gateway: true
  answers_as: []
opus:
  model: claude-opus-4-8
  harnesses:
  - claude
  api: anthropic
  auth: api-key
  api_key_env: ANTHROPIC_API_KEY
  compat: {}
  launch_spacing_seconds: 0.0
  gateway: true
  answers_as: []
pi_default:
  model: gpt-5.5
  harnesses:
  - pi
  api: openai-chat
  auth: oauth
  provider: openai-codex
  compat: {}
  max_concurrency: 1
  launch_spacing_seconds: 0.0
  gateway: true
  answers_as: []
serf_default:
  model: claude-sonnet-4-6
  harnesses:
  - serf
  api: anthropic
  auth: api-key
  api_key_env: ANTHROPIC_API_KEY
  compat: {}
  max_concurrency: 1
  launch_spacing_seconds: 0.0
  gateway: true
  answers_as: []
sonnet:
  model: claude-sonnet-5
  harnesses:
  - claude
  api: anthropic
  auth: api-key
  api_key_env: ANTHROPIC_API_KEY
  compat: {}
  launch_spacing_seconds: 0.0
  gateway: true
  answers_as: []
