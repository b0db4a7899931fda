# yaml-language-server: $schema=judgekit.schema.json
# Run with `judgekit run job.yaml`. Keys are the command's flags, and paths are relative to this file.
command: compare

# Each file has a `prompt` (or `messages`) and a `response` on every row, and ideally a `prompt_id`.
candidates:
  - candidate.jsonl
baseline: baseline.jsonl

judge:
  # Fill in openai:MODEL, anthropic:MODEL, local:HUB_ID_OR_FOLDER or python:MODULE:FUNCTION.
  model:
  # base_url: http://localhost:11434/v1   # Ollama, vLLM, Azure or any compatible server
  # api_key_env: MY_API_KEY               # the variable that holds the key, never the key itself
  # revision: "2"                         # change it when new weights keep an old name
  # verdict: tag                          # tag, json or logprob
  # levels: 3                             # 5 tells slight wins from strong ones
  # template: my_template.jinja
  # concurrency: 16

# Running again resumes, and pays for no reply twice.
out: runs/my-job

# human: labels.csv                       # people's votes, to check the judge against
# columns: {prompt: Question, response: Output}
# max_failed: 0.05
