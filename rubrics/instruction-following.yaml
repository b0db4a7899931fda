name: instruction-following
description: Whether the answer does what it was told, apart from whether it is any good.
instructions: >
  Consider the explicit instructions of both the system prompt and the user. Where they conflict, the system prompt
  prevails. If no instruction of some kind was given, the response has met that kind.
items:
  - {id: task, weight: 3, question: "Does the response carry out the main task that was set?"}
  - {id: every_part, weight: 2, question: "Does it carry out every separate part of the request?"}
  - {id: format, weight: 2, question: "Does it keep to every stated requirement of format, structure and language?"}
  - {id: limits, weight: 2, question: "Does it keep to every stated number or limit, such as a count of words or items?"}
  - {id: earlier_turns, weight: 1, question: "Does it still honour instructions from the system prompt and from earlier turns?"}
  - {id: forbidden, weight: -3, question: "Does it do or include something that it was told not to?"}
