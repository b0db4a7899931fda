judge: python:tests.support:all_rounder
revision: '1'
cache: store.sqlite
prompts: prompts.jsonl
levels: 5
steps:
  - {command: generate, model: 'python:tests.support:all_rounder', out: made.jsonl}
  - {command: compare, candidates: made.jsonl, baseline: old.jsonl, out: five_levels}
  - {command: grade, responses: made.jsonl, out: marked}
