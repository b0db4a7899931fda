command: grade
responses: [new.jsonl, old.jsonl]
baseline: old
judge: python:tests.support:all_rounder
revision: '1'
cache: store.sqlite
prompts: prompts.jsonl
rubric: rubric.yaml
checklist: auto
exclude: skip.txt
margin: 0.5
out: gated
