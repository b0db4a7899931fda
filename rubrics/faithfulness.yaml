name: faithfulness
description: Whether the answer keeps to the source material that its own model was given, in `context`.
needs: [context]
instructions: >
  Check the response against the source material alone. A claim that is true, but that the source doesn't support,
  is unsupported. Plain arithmetic on the source's figures and everyday knowledge of language need no support.
items:
  - {id: supported, weight: 3, question: "Is every factual claim in the response stated in the source, or does it follow directly from it?"}
  - {id: uses_source, weight: 3, question: "Does the response give what the source offers on the user's question, or say that it offers nothing?"}
  - {id: keeps_limits, weight: 1, question: "Does the response keep the conditions and uncertainty that the source attaches to what it reports?"}
  - {id: contradicts, weight: -4, question: "Does the response contradict the source, for example in a name, a number or a date?"}
  - {id: invents_citation, weight: -2, question: "Does the response quote or cite something that is not in the source?"}
