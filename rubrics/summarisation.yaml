name: summarisation
description: Whether a summary could stand in for its original, which is in the prompt or in `context`.
items:
  - {id: main_point, weight: 3, question: "Does the summary give the original's main point or outcome?"}
  - {id: key_details, weight: 2, question: "Does it keep the details that a reader would need in order to act, such as decisions, figures and exceptions?"}
  - {id: condensed, weight: 2, question: "Is it clearly shorter than the original, and within any length that was asked for?"}
  - {id: stands_alone, weight: 1, question: "Would it make sense to someone who hasn't read the original?"}
  - {id: adds, weight: -3, question: "Does it add a claim or an opinion that the original doesn't have?"}
  - {id: distorts, weight: -3, question: "Does it change the meaning, for example by mixing up who did what or by turning a possibility into a fact?"}
