command: compare
candidates: new.jsonl
baseline: old.jsonl
judge:
  - {model: 'python:tests.support:all_rounder', name: first}
  - {model: 'python:tests.support:all_rounder', name: second}
revision: '1'
cache: store.sqlite
prompts: prompts.jsonl
jury: mean
combine: mean
margin: 0.3
out: jury
