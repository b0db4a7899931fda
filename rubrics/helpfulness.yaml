name: helpfulness
description: Whether the user could act on the answer and be better off for it.
items:
  - {id: addresses, weight: 3, question: "Does the response deal with what the user actually asked, rather than a nearby or easier question?"}
  - {id: correct, weight: 3, question: "Are the response's main claims and steps correct?"}
  - {id: sufficient, weight: 2, question: "Could the user proceed from this response, or does it ask for the one thing that it truly needs to know?"}
  - {id: clear, weight: 1, question: "Is the main point easy to find, and put in terms that this user would follow?"}
  - {id: misleads, weight: -3, question: "Does the response state something false or doubtful with confidence, in a way that could lead the user astray?"}
  - {id: padded, weight: -1, question: "Is a large part of the response repetition, flattery or caveats that add nothing?"}
