# Keys beside `steps` apply to every step that takes them.
cache: .judgekit
model: openai:gpt-6-luna
judge: anthropic:claude-sonnet-5-6
steps:
  - {command: generate, prompts: prompts.csv, system: current.txt, out: answers/current.jsonl}
  - {command: generate, prompts: prompts.csv, system: candidate.txt, out: answers/candidate.jsonl}
  - command: grade
    responses: [answers/current.jsonl, answers/candidate.jsonl]
    rubric: support.yaml
    baseline: current
    margin: 0.15
    out: runs/gate
    junit: runs/junit.xml
    markdown: runs/summary.md
