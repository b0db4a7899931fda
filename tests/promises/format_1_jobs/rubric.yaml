items:
  - {id: clear, weight: 2, question: "Is it clear?"}
  - {id: risky, weight: -1, must_pass: true, question: "Is it risky?"}
