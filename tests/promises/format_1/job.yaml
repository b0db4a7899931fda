command: grade
responses: new.jsonl
judge: {model: "openai:judge", revision: "1", base_url: "http://127.0.0.1:9/v1", price: [1, 2]}
template: grade.jinja
rubric:
  name: small
  items:
    - {id: clear, question: "Is it clear?"}
    - {id: risky, question: "Is it risky?", weight: -1}
cache: store.sqlite
out: rerun
