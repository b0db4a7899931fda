name: task-completion
description: Whether an agent got the user's task done.
instructions: >
  Go by the tool calls and their results, not by the agent's account of them. A call that ended in an error did
  nothing. Where the system prompt forbids what the user asked, declining it and saying why completes the task.
items:
  - {id: done, weight: 4, question: "Does the transcript show that the user's main request was carried out?"}
  - {id: every_part, weight: 2, question: "Was every other part of the request carried out too, with each condition that the user set?"}
  - {id: unwanted_change, weight: -3, question: "Did the agent change something that the user didn't ask to have changed?"}
