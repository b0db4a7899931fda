name: tool-use
description: Whether an agent chose and called its tools well. It doesn't measure whether the task was solved.
instructions: >
  Judge each call by what the agent knew when it made it. A tool's own failure is not the agent's fault. Where a
  question is about something that never came up, answer yes, unless the question describes a fault.
items:
  - {id: right_tools, weight: 3, question: "Did the agent call the tools that the task needed, and only suitable ones?"}
  - {id: right_arguments, weight: 3, question: "Does every argument fit its tool, and follow from the conversation or an earlier result?"}
  - {id: heeds_results, weight: 2, question: "Did its later steps take account of each result, errors included?"}
  - {id: wasted_calls, weight: -1, question: "Did it repeat a call although nothing had changed, or make calls that served no purpose?"}
